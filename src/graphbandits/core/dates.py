"""The calendar, in compiled code. A day is counted from the start of 1970."""

from graphbandits._jit.compile import kernel

SECONDS_A_DAY = 86_400


@kernel
def civil_date(day: int) -> tuple[int, int, int]:
    """The year, the month from 0, and the day of the month from 0."""
    # Years that start in March end in their leap day, and their months follow one formula.
    era, of_era = (day + 719_468) // 146_097, (day + 719_468) % 146_097
    year = (of_era - of_era // 1460 + of_era // 36_524 - of_era // 146_096) // 365
    of_year = of_era - (365 * year + year // 4 - year // 100)
    month = (5 * of_year + 2) // 153
    return 400 * era + year + (month >= 10), (month + 2) % 12, of_year - (153 * month + 2) // 5


@kernel
def first_of_month(year: int, month: int) -> int:
    """Month 12 is the next January."""
    year -= month < 2
    leap_days = year // 4 - year // 100 + year // 400
    return 365 * year + leap_days + (153 * ((month + 10) % 12) + 2) // 5 - 719_468


@kernel
def weekday_of(day: int) -> int:
    """Monday is 0."""
    return (day + 3) % 7


@kernel
def easter_of(year: int) -> int:
    """Western Easter Sunday, by the epact of the Gregorian calendar."""
    golden, century = year % 19 + 1, year // 100 + 1
    epact = (11 * golden + 20 + (8 * century + 5) // 25 - 5 - (3 * century // 4 - 12)) % 30
    epact += epact == 24 or (epact == 25 and golden > 11)
    full_moon = first_of_month(year, 2) + 20 + (23 - epact) % 30
    return full_moon + 7 - (weekday_of(full_moon) + 1) % 7
