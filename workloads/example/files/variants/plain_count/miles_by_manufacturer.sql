-- The same idea, and no need for DISTINCT any more. It agrees on this data. `benchgate try` shows where it does not.
select planes.manufacturer, count(flown.tailnum) as aircraft, sum(flown.miles * planes.seats) as seat_miles
from (select tailnum, sum(distance) as miles from flights where month = :month group by tailnum) as flown
left join planes on flown.tailnum = planes.tailnum
group by planes.manufacturer;
