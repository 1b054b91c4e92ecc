-- The 13 queries of the Star Schema Benchmark. {0}, {1}, ... are the constants that vary.

-- Q1.1
select sum(cast(lo_extendedprice * lo_discount as bigint)) as revenue
from lineorder
    join date on lo_orderdate = d_datekey
where d_year = {0}
    and lo_discount between {1} and {2}
    and lo_quantity < 25

-- Q1.2
select sum(cast(lo_extendedprice * lo_discount as bigint)) as revenue
from lineorder
    join date on lo_orderdate = d_datekey
where d_yearmonthnum = {0}
    and lo_discount between {1} and {2}
    and lo_quantity between {3} and {4}

-- Q1.3
select sum(cast(lo_extendedprice * lo_discount as bigint)) as revenue
from lineorder
    join date on lo_orderdate = d_datekey
where d_weeknuminyear = {0}
    and d_year = {1}
    and lo_discount between {2} and {3}
    and lo_quantity between {4} and {5}

-- Q2.1
select sum(cast(lo_revenue as bigint)) as revenue, d_year, p_brand1
from lineorder
    join part on lo_partkey = p_partkey
    join supplier on lo_suppkey = s_suppkey
    join date on lo_orderdate = d_datekey
where p_category = '{0}'
    and s_region = '{1}'
group by d_year, p_brand1
order by d_year, p_brand1

-- Q2.2
select sum(cast(lo_revenue as bigint)) as revenue, d_year, p_brand1
from lineorder
    join part on lo_partkey = p_partkey
    join supplier on lo_suppkey = s_suppkey
    join date on lo_orderdate = d_datekey
where p_brand1 between '{0}' and '{1}'
    and s_region = '{2}'
group by d_year, p_brand1
order by d_year, p_brand1

-- Q2.3
select sum(cast(lo_revenue as bigint)) as revenue, d_year, p_brand1
from lineorder
    join part on lo_partkey = p_partkey
    join supplier on lo_suppkey = s_suppkey
    join date on lo_orderdate = d_datekey
where p_brand1 = '{0}'
    and s_region = '{1}'
group by d_year, p_brand1
order by d_year, p_brand1

-- Q3.1
select c_nation, s_nation, d_year, sum(cast(lo_revenue as bigint)) as revenue
from lineorder
    join supplier on lo_suppkey = s_suppkey
    join customer on lo_custkey = c_custkey
    join date on lo_orderdate = d_datekey
where c_region = '{0}'
    and s_region = '{0}'
    and d_year between 1992 and 1997
group by c_nation, s_nation, d_year
order by d_year, revenue desc

-- Q3.2
select c_city, s_city, d_year, sum(cast(lo_revenue as bigint)) as revenue
from lineorder
    join supplier on lo_suppkey = s_suppkey
    join customer on lo_custkey = c_custkey
    join date on lo_orderdate = d_datekey
where c_nation = '{0}'
    and s_nation = '{0}'
    and d_year between 1992 and 1997
group by c_city, s_city, d_year
order by d_year, revenue desc

-- Q3.3
select c_city, s_city, d_year, sum(cast(lo_revenue as bigint)) as revenue
from lineorder
    join supplier on lo_suppkey = s_suppkey
    join customer on lo_custkey = c_custkey
    join date on lo_orderdate = d_datekey
where c_city in ('{0}', '{1}')
    and s_city in ('{0}', '{1}')
    and d_year between 1992 and 1997
group by c_city, s_city, d_year
order by d_year, revenue desc

-- Q3.4
select c_city, s_city, d_year, sum(cast(lo_revenue as bigint)) as revenue
from lineorder
    join supplier on lo_suppkey = s_suppkey
    join customer on lo_custkey = c_custkey
    join date on lo_orderdate = d_datekey
where c_city in ('{0}', '{1}')
    and s_city in ('{0}', '{1}')
    and d_yearmonth = '{2}'
group by c_city, s_city, d_year
order by d_year, revenue desc

-- Q4.1
select d_year, c_nation, sum(cast(lo_revenue - lo_supplycost as bigint)) as profit
from lineorder
    join supplier on lo_suppkey = s_suppkey
    join customer on lo_custkey = c_custkey
    join part on lo_partkey = p_partkey
    join date on lo_orderdate = d_datekey
where c_region = '{0}'
    and s_region = '{0}'
    and p_mfgr in ('{1}', '{2}')
group by d_year, c_nation
order by d_year, c_nation

-- Q4.2
select d_year, s_nation, p_category, sum(cast(lo_revenue - lo_supplycost as bigint)) as profit
from lineorder
    join supplier on lo_suppkey = s_suppkey
    join customer on lo_custkey = c_custkey
    join part on lo_partkey = p_partkey
    join date on lo_orderdate = d_datekey
where c_region = '{0}'
    and s_region = '{0}'
    and d_year in ({1}, 1998)
    and p_mfgr in ('{2}', '{3}')
group by d_year, s_nation, p_category
order by d_year, s_nation, p_category

-- Q4.3
select d_year, s_city, p_brand1, sum(cast(lo_revenue - lo_supplycost as bigint)) as profit
from lineorder
    join supplier on lo_suppkey = s_suppkey
    join customer on lo_custkey = c_custkey
    join part on lo_partkey = p_partkey
    join date on lo_orderdate = d_datekey
where c_region = '{0}'
    and s_nation = '{1}'
    and d_year in ({2}, 1998)
    and p_category = '{3}'
group by d_year, s_city, p_brand1
order by d_year, s_city, p_brand1
