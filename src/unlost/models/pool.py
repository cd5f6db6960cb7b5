"""The providers of a run: one for each spec, whatever roles it plays."""

from unlost import plugins
from unlost.errors import InputError
from unlost.models.budget import Purse
from unlost.models.provider import ModelOptions, Provider
from unlost.models.spec import Spec
from unlost.models.throttle import Throttle
from unlost.text import choices


def load_provider(text: str, options: ModelOptions | None = None) -> Provider:
    """Build the provider that a spec names. It is not open yet."""
    spec, known = Spec.parse(text), plugins.names("providers")
    if spec.provider not in known:
        raise InputError(f"unknown provider {spec.provider!r} in {text!r}; {choices(spec.provider, known)}")
    provider: Provider = plugins.load("providers", spec.provider)(spec, options or ModelOptions())
    return provider


class Pool:
    def __init__(self, specs: list[str], options: ModelOptions) -> None:
        self.providers = {spec: load_provider(spec, options) for spec in dict.fromkeys(specs)}
        throttles: dict[str, Throttle] = {}
        for provider in self.providers.values():
            provider.throttle = throttles.setdefault(provider.endpoint, provider.throttle)

    def __getitem__(self, spec: str) -> Provider:
        return self.providers[spec]

    def check_prices(self) -> None:
        """A cap that cannot be enforced is refused."""
        for spec, provider in self.providers.items():
            if provider.price is None:
                raise InputError(
                    f"--budget cannot be kept, because the price of {spec} is not known; "
                    f"give it as --price '{spec}=INPUT,OUTPUT' in dollars a million tokens"
                )

    def spend_from(self, budget: Purse) -> None:
        for provider in self.providers.values():
            provider.budget = budget

    async def open(self) -> None:
        for provider in self.providers.values():
            await provider.open()

    async def close(self) -> None:
        for provider in self.providers.values():
            await provider.close()
