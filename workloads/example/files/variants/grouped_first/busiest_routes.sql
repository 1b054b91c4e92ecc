-- Counts the flights before the join, so that it joins one row for each route and not one for each flight.
select routes.origin, airports.name as destination, sum(routes.flown) as departures
from (select origin, dest, count(*) as flown from flights where carrier = :carrier group by origin, dest) as routes
join airports on routes.dest = airports.faa
group by routes.origin, airports.name
order by departures desc
limit 10;
