-- late_by_airline
select airlines.name, count(*) as late_flights, avg(flights.arr_delay) as mean_delay
from flights join airlines on flights.carrier = airlines.carrier
where flights.month = :month and flights.arr_delay > :minutes
group by airlines.name
order by late_flights desc;

-- busiest_routes
select flights.origin, airports.name as destination, count(*) as departures
from flights join airports on flights.dest = airports.faa
where flights.carrier = :carrier
group by flights.origin, airports.name
order by departures desc
limit 10;

-- delay_by_hour
select hour, count(*) as scheduled, count(dep_delay) as departed, avg(dep_delay) as mean_delay
from flights
where month = :month
group by hour
order by hour;

-- miles_by_manufacturer
select planes.manufacturer, count(distinct flights.tailnum) as aircraft, sum(flights.distance * planes.seats) as seat_miles
from flights left join planes on flights.tailnum = planes.tailnum
where flights.month = :month
group by planes.manufacturer;

-- longest_delays
select month, day, flight, origin, dest, dep_delay
from flights
where carrier = :carrier and dep_delay is not null
order by dep_delay desc
limit 20;

-- worst_days
with days as (
    select origin, month, day, count(*) as late_flights
    from flights
    where dep_delay > :minutes
    group by origin, month, day
), ranked as (
    select origin, month, day, late_flights, rank() over (partition by origin order by late_flights desc) as place
    from days
)
select origin, month, day, late_flights
from ranked
where place <= 3;
