"""The inner side of the sandbox, run by a bare interpreter as the top-level package `inside`.

Every import here is paid for by every answer, so these modules do without unlost, typing and pathlib.
"""
