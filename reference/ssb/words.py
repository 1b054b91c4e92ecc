"""The values that SSB adds to dbgen's word lists, in the order in which they are drawn."""

from .. import vocabulary

MAKERS = tuple(f"MFGR#{maker}" for maker in range(1, 6))
CATEGORIES = tuple(f"{maker}{category}" for maker in MAKERS for category in range(1, 6))
BRANDS = tuple(f"{category}{brand}" for category in CATEGORIES for brand in range(1, 41))
CITIES_OF = {nation: tuple(f"{nation:9.9}{digit}" for digit in range(10)) for nation in vocabulary.NATIONS}
CITIES = tuple(city for cities in CITIES_OF.values() for city in cities)
PRIORITIES = tuple(priority[:11] for priority in vocabulary.PRIORITIES)

# The misspellings are ssb-dbgen's.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "Augest", "September", "Octorber", "November", "December"),
)
WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
SEASON_OF_MONTH = (*["Winter"] * 3, "Spring", *["Summer"] * 4, *["Fall"] * 2, *["Christmas"] * 2)
