"""The stories. Each late fact holds with any of the others, and says what it applies to."""

from collections.abc import Callable
from fractions import Fraction

from unlost.starter.math.standard.telling import Telling, whole

Story = Callable[[Telling], Fraction | int]
STORIES: list[Story] = []


def story(tell: Story) -> Story:
    STORIES.append(tell)
    return tell


@story
def cinema(t: Telling) -> Fraction:
    t.ask("what does {a}'s night out come to[, in dollars]?")
    tickets = t.amount("{a}", "buys # cinema tickets", 2, 6)
    price = t.amount("a cinema ticket", "is priced at $#", 5, 12, "a seat at the theater")
    popcorn = t.plus("{a} also spends $# on popcorn", 3, 9)
    voucher = t.plus("a voucher takes $# off {a}'s final total", 2, 6)
    fee = t.plus("there is a $# booking fee on top of each cinema ticket", 2, 3)
    off = t.percent("{a} gets #% off the cinema ticket price, and off nothing else")
    t.aside("the film runs for # minutes", 85, 140)
    return tickets * (price * (1 - off) + fee) + popcorn - voucher


@story
def deliveries(t: Telling) -> int:
    t.ask("how many miles does {a} put on the van[ in all]?")
    trips = t.amount("{a}", "makes # delivery runs", 2, 7)
    miles = t.amount("each of {a}'s runs", "normally covers # miles", 4, 12, "the bus route")
    garage = t.plus("{a} also drives # miles in all for one visit to the garage", 3, 15)
    biked = t.plus("one of {a}'s runs is done by bike, not in the van", 1)
    detour = t.plus("roadworks add # miles to each of {a}'s runs", 2, 4)
    lake = t.plus("on a day off, {a} takes the van to a lake # miles away and back again", 6, 20)
    t.aside("the van is # years old", 3, 12)
    return (trips - biked) * (miles + detour) + garage + 2 * lake


@story
def bake_sale(t: Telling) -> int:
    t.ask("how many muffins has {a} got left[ at the end]?")
    trays = t.amount("{a}", "bakes # trays of muffins", 3, 7)
    each = t.amount("each of {a}'s trays", "holds # muffins", 6, 12, "a shop tray")
    given = t.plus("{a} gives # muffins to the neighbors", 2, 9)
    old = t.plus("{a} still had # muffins from yesterday as well", 2, 9)
    burnt = t.plus("one whole tray of {a}'s burns and is thrown out", 1)
    eaten = t.plus("{a}'s # children eat two of the muffins apiece", 2, 4)
    t.aside("the oven is set to # degrees", 170, 200)
    return (trays - burnt) * each + old - given - 2 * eaten


@story
def wages(t: Telling) -> Fraction:
    t.ask("how much does {a} take home[ from the job, in dollars]?")
    hours = t.amount("{a}", "works # regular hours", 3, 9)
    rate = t.amount("{a}'s job", "pays $# an hour", 8, 15, "the job at the mall")
    tips = t.plus("{a} also gets $# in tips", 5, 20)
    uniform = t.plus("$# is held back from {a}'s pay for a uniform", 4, 12)
    overtime = t.plus("{a} also does # hours of overtime at double the rate", 2, 4)
    tax = t.percent("there is a #% tax on {a}'s pay for the regular hours, and on nothing else")
    t.aside("the cafe where {a} works has # tables", 8, 20)
    return hours * rate * (1 - tax) + 2 * overtime * rate + tips - uniform


@story
def reading(t: Telling) -> int:
    t.ask("how many days will {a} need for the book?")
    pages = t.amount("{a}'s book", "has # pages", 30, 90, "the library's atlas")
    pace = t.amount("{a}", "reads # pages a day", 4, 10)
    read = t.plus("{a} is already # pages in, so count only the days still to come", 5, 20)
    skipped = t.plus("{a} will skip the last # pages[, which are only notes]", 4, 12)
    away = t.plus("partway through there will be # days with no reading, and those count too", 2, 5)
    bedtime = t.plus("on top of the usual pace, {a} will fit in # more pages on each day of reading", 2, 5)
    t.aside("the book cost $#", 8, 25)
    return whole(Fraction(pages - read - skipped, pace + bedtime)) + away


@story
def savings(t: Telling) -> int:
    t.ask("how much is {a} still short[, in dollars]?")
    price = t.amount("the bike that {a} wants", "costs $#", 60, 120, "a scooter")
    saved = t.amount("{a}", "has $# in savings", 15, 40)
    gift = t.plus("an aunt chips in $# on top of {a}'s savings", 5, 20)
    helmet = t.plus("{a} has to buy a $# helmet too", 10, 25)
    lawns = t.plus("besides the savings, {a} has the pay for mowing # lawns at $5 each", 2, 6)
    lights = t.plus("{a} also needs two lights, at $# apiece", 4, 9)
    t.aside("the bike has # gears", 3, 21)
    return price + helmet + 2 * lights - saved - gift - 5 * lawns


@story
def cabin(t: Telling) -> Fraction:
    t.ask("how much does {a} pay for the stay[, in dollars]?")
    nights = t.amount("{a}", "books # nights", 2, 6, "a guest at another place")
    price = t.amount("{a}'s cabin", "costs $# a night", 20, 50, "a hotel room")
    cleaning = t.plus("there is a one-off $# cleaning fee on the bill", 10, 30)
    people = t.times("the whole bill is split evenly among # people, {a} included", 2, 4)
    free = t.plus("{a}'s last night is free, apart from any extras", 1)
    parking = t.plus("parking adds $# to the bill for every night of the stay", 3, 8)
    t.aside("the cabin is # miles from town", 4, 30)
    return Fraction((nights - free) * price + nights * parking + cleaning, people)


@story
def chairs(t: Telling) -> int:
    t.ask("how many seats are free[ in the hall]?")
    rows = t.amount("the hall", "has # rows of seats", 4, 9, "the chapel across town")
    each = t.amount("each row in the hall", "has # seats", 6, 12, "a row at the stadium")
    parents = t.plus("# seats are taken by parents", 5, 20)
    balcony = t.plus("besides the rows, the hall has # free seats up on the balcony", 4, 15)
    roped = t.plus("the choir has two whole rows to itself, so those are not free", 2)
    couples = t.plus("# pairs of teachers have sat down as well, in seats of their own", 2, 5)
    t.aside("the show starts at # o'clock", 5, 8)
    return whole((rows - roped) * each - parents - 2 * couples) + balcony


@story
def eggs(t: Telling) -> int:
    t.ask("what does {a} make from the eggs[, in dollars]?")
    eggs = t.amount("{a}", "collects # eggs to sell", 12, 30)
    price = t.amount("each of {a}'s eggs", "sells for $#", 2, 4, "a jar of honey at the store")
    cracked = t.plus("# of {a}'s eggs crack and cannot be sold", 2, 6)
    stall = t.plus("the $# rent for the stall comes out of what {a} makes", 4, 12)
    found = t.plus("{a} later finds # more good eggs, and sells those too", 3, 9)
    given = t.plus("before selling, {a} gives two good eggs to each of # friends", 2, 4)
    t.aside("{a} has had hens for # years", 2, 9)
    return whole(eggs - cracked + found - 2 * given) * price - stall


@story
def tank(t: Telling) -> int:
    t.ask("how many minutes until the tank is full?")
    size = t.amount("the tank", "holds # liters", 40, 100, "the pond next door")
    flow = t.amount("the hose that fills the tank", "gives # liters a minute", 4, 10, "a tap at the car wash")
    start = t.plus("there are # liters in the tank to begin with", 5, 25)
    wait = t.plus("it will be # minutes before any water is turned on, and that counts too", 3, 10)
    pump = t.plus("a pump runs alongside the hose, adding # liters a minute", 2, 6)
    leak = t.plus("while it is being filled, the tank leaks # liters a minute", 2, 3)
    t.aside("the hose is # meters long", 8, 25)
    return whole(Fraction(size - start, whole(flow + pump - leak))) + wait


@story
def fence(t: Telling) -> int:
    t.ask("how many meters of fence must {a} buy to enclose the plot?")
    length = t.amount("{a}'s rectangular plot", "measures # meters in length", 10, 20, "the school pool")
    width = t.amount("{a}'s plot", "measures # meters in width", 4, 9, "the road")
    gate = t.plus("a #-meter gap stays open for the gate", 2, 4)
    owned = t.plus("{a} already has # meters of fence to use", 5, 12)
    wall = t.plus("one #-meter stretch of the boundary is a wall, and needs no fence", 3, 8)
    pens = t.plus("{a} also needs # meters of fence for each of two dog pens", 6, 12)
    t.aside("the fence is # feet high", 3, 6)
    return 2 * (length + width) - gate - owned - wall + 2 * pens


@story
def quiz(t: Telling) -> int:
    t.ask("what is {a}'s final score[ in the quiz]?")
    right = t.amount("{a}", "gets # answers right", 4, 12)
    worth = t.amount("a right answer", "is worth # points", 2, 6, "a goal in table football")
    bonus = t.plus("{a} gets a bonus of # points for speed", 3, 15)
    hint = t.plus("asking for a hint cost {a} # points", 2, 7)
    wrong = t.plus("{a} also gets # answers wrong, at 2 points off each", 2, 5)
    joker = t.times("{a}'s joker doubles the score, once everything else is counted", 2)
    t.aside("# teams are watching", 3, 9)
    return (right * worth + bonus - hint - 2 * wrong) * joker


@story
def practice(t: Telling) -> int:
    t.ask("how many minutes does {a} spend playing the piano[ in all]?")
    sessions = t.amount("{a}", "has # piano sessions", 3, 7)
    minutes = t.amount("each of {a}'s sessions", "lasts # minutes", 15, 30, "{b}'s yoga class")
    concert = t.plus("{a} also plays in one #-minute concert", 10, 40)
    missed = t.plus("{a} misses one of the sessions[ with a cold]", 1)
    rest = t.plus("# minutes of every session are a break, with no playing", 3, 6)
    duets = t.plus("outside the sessions, {a} plays # duets of 5 minutes each", 2, 6)
    t.aside("the piano is # years old", 12, 60)
    return (sessions - missed) * whole(minutes - rest) + concert + 5 * duets


@story
def change(t: Telling) -> Fraction:
    t.ask("{a} went shopping with $200, so what is left[ afterwards]?")
    plants = t.amount("{a}", "buys # plants", 2, 5)
    price = t.amount("each plant", "is priced at $#", 3, 8, "a watering can")
    soil = t.plus("{a} also spends $# on soil", 4, 12)
    fare = t.plus("{a} pays $# each way for the bus there and back", 2, 4)
    pots = t.plus("{a} buys a $# pot for every plant", 2, 4)
    off = t.percent("{a} gets #% off the plants, and off nothing else")
    t.aside("the shop closes at # o'clock", 4, 8)
    return 200 - plants * (price * (1 - off) + pots) - soil - 2 * fare


@story
def pizza(t: Telling) -> int:
    t.ask("how many pizzas should {a} order[ for the party]?")
    guests = t.amount("{a}", "invites # guests", 6, 20, "a host across town")
    each = t.amount("one pizza", "feeds # guests", 2, 4, "a wedding cake")
    absent = t.plus("# of {a}'s guests cannot come", 2, 5)
    spare = t.plus("{a} wants # spare pizzas on top[ of what the guests need]", 2, 4)
    extra = t.plus("# extra guests are coming to {a}'s without an invitation", 2, 6)
    frozen = t.plus("{a} already has # pizzas at home, which count toward what is needed", 2, 3)
    t.aside("the party is # days away", 2, 9)
    return whole(Fraction(whole(guests - absent) + extra, each)) + spare - frozen


@story
def printing(t: Telling) -> int:
    t.ask("how many sheets of paper does {a} use[ in all]?")
    copies = t.amount("{a}", "prints # copies of a report", 3, 9)
    pages = t.amount("{a}'s report", "takes # sheets a copy", 4, 12, "the staff handbook")
    jammed = t.plus("# more sheets are wasted in a paper jam", 2, 9)
    cover = t.plus("each of {a}'s copies also gets one extra sheet as a cover", 1)
    sides = t.times("{a} switches to double-sided printing, which halves the sheets for the report alone", 2)
    posters = t.plus("{a} also prints # posters, of 4 sheets each", 2, 5)
    t.aside("the printer is on floor #", 2, 9)
    return copies * (whole(Fraction(pages, sides)) + cover) + jammed + 4 * posters


@story
def stairs(t: Telling) -> int:
    t.ask("how many steps does {a} climb[ in all]?")
    floors = t.amount("{a}", "goes up # floors", 3, 8)
    each = t.amount("each floor of {a}'s building", "takes # steps", 10, 18, "the footbridge in another town")
    porch = t.plus("{a} also climbs # steps outside, up to the front door", 3, 9)
    lift = t.plus("{a} rides the elevator for two of the floors", 2)
    again = t.times("{a} makes the very same trip up from the street # times in all", 2, 4)
    ladder = t.plus("just once, at the very end, {a} climbs # more steps to the roof", 6, 15)
    t.aside("the building is # years old", 20, 90)
    return (whole(floors - lift) * each + porch) * again + ladder


@story
def luggage(t: Telling) -> int:
    t.ask("how many pounds is {a}'s whole load[ on the trolley]?")
    boxes = t.amount("{a}", "loads # boxes", 3, 8)
    each = t.amount("each of {a}'s boxes", "weighs # pounds", 5, 12, "a piano stool in the shop")
    lamp = t.plus("a lamp that weighs # pounds goes on top", 3, 9)
    left = t.plus("{a} takes one box off again[ and leaves it behind]", 1)
    packing = t.plus("{a} then packs # more pounds of books into each of the boxes", 2, 5)
    chairs = t.plus("{a} also loads a pair of chairs, # pounds each", 6, 12)
    t.aside("the new flat is on floor #", 2, 9)
    return (boxes - left) * (each + packing) + lamp + 2 * chairs


@story
def phone_plans(t: Telling) -> int:
    t.ask("how much does {a} save in a year by switching plans[, in dollars]?")
    old = t.amount("{a}'s old plan", "costs $# a month", 25, 45, "a gym pass")
    new = t.amount("{a}'s new plan", "costs $# a month", 10, 20, "a bus pass")
    fee = t.plus("there is a one-off $# fee for switching", 5, 20)
    welcome = t.plus("the new plan comes with a one-off $# credit", 5, 15)
    data = t.plus("on the new plan only, {a} pays another $# a month for data", 2, 5)
    rise = t.plus("the old plan was about to go up by $# a month, from the first month on", 2, 6)
    t.aside("{a}'s phone is # years old", 2, 5)
    return whole(old + rise - new - data) * 12 - fee + welcome


@story
def orchard(t: Telling) -> int:
    t.ask("how many bags can {a} fill[ with apples]?")
    apples = t.amount("{a}", "picks # apples", 24, 60, "someone on another farm")
    each = t.amount("each bag", "holds # apples", 3, 8, "a crate at the market")
    bruised = t.plus("# of {a}'s apples are bruised and get thrown out", 2, 9)
    given = t.plus("a neighbor hands {a} # more good apples[ to bag]", 3, 12)
    pies = t.plus("{a} uses 4 good apples for each of # pies", 2, 4)
    horse = t.plus("{a} keeps # good apples back for each of two horses", 2, 5)
    t.aside("the ladder has # rungs", 7, 14)
    return whole(Fraction(apples - bruised + given - 4 * pies - 2 * horse, each))
