"""Amounts, dates and numbers with check digits, as text."""

from random import Random

NAMES = ["Zoë Müller", "Ana O'Neil", "Smith & Sons", "Łukasz Nowak", "Dubois, Pierre", "佐藤 花子"]


def money(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def date(rng: Random) -> str:
    return f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def iban(rng: Random) -> str:
    account = f"{rng.randrange(10**18):018}"
    # DE00, with each letter as its number.
    return f"DE{98 - int(account + '131400') % 97:02}{account}"


def luhn(rng: Random) -> str:
    digits = f"{rng.randrange(10**15):015}"
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(digits))
    return f"{digits}{-total % 10}"


def gtin(rng: Random) -> str:
    digits = f"{rng.randrange(10**12):012}"
    return f"{digits}{-sum(int(digit) * (1 + place % 2 * 2) for place, digit in enumerate(digits)) % 10}"
