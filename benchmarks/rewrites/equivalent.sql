-- Pairs of queries that mean the same, in DuckDB's SQL: a name, the original, and its rewrite. Model-written.
create table customers (id int primary key, region text not null, email varchar(20) unique, tier int check (tier between 1 and 3));
create table orders (
    id bigint primary key, customer_id int references customers (id), day date not null, amount decimal(10,2),
    status text not null, weight double, placed timestamp
);
create table items (
    order_id bigint not null references orders (id), line int not null, quantity int not null check (quantity > 0),
    price decimal(10,2) not null, cost decimal(10,2) not null, primary key (order_id, line), check (cost <= price)
);
create table returns (order_id bigint, reason text);

-- correlated mean as a join
select count(*) from orders o where amount > (select avg(amount) from orders i where i.customer_id = o.customer_id);
select count(*) from orders o join (select customer_id, avg(amount) as mean from orders group by 1) m using (customer_id) where amount > mean;
-- correlated mean as a window without NULL keys
select id from orders o where amount > (select avg(amount) from orders i where i.customer_id = o.customer_id);
select id from (select *, avg(amount) over (partition by customer_id) as mean from orders where customer_id is not null) o where amount > mean;
-- year as a range
select count(*) from orders where year(day) = 2024;
select count(*) from orders where day >= date '2024-01-01' and day < date '2025-01-01';
-- year as between
select id from orders where extract(year from day) = 2024;
select id from orders where day between date '2024-01-01' and date '2024-12-31';
-- date of a timestamp as a range
select id from orders where cast(placed as date) = date '2024-03-10';
select id from orders where placed >= timestamp '2024-03-10 00:00:00' and placed < timestamp '2024-03-11 00:00:00';
-- in as exists
select sum(amount) from orders where id in (select order_id from returns);
select sum(amount) from orders o where exists (select 1 from returns r where r.order_id = o.id);
-- in as a join to distinct keys
select sum(amount) from orders where id in (select order_id from returns);
select sum(amount) from orders join (select distinct order_id from returns) r on order_id = id;
-- not in on a column that is never NULL
select id from orders where id not in (select order_id from items);
select id from orders o where not exists (select 1 from items where order_id = o.id);
-- not in without NULLs
select id from orders where id not in (select order_id from returns where order_id is not null);
select id from orders o where not exists (select 1 from returns where order_id = o.id);
-- not exists as an outer join
select id from orders o where not exists (select 1 from returns where order_id = o.id);
select id from orders left join returns on order_id = id where order_id is null;
-- not exists as except
select id from orders o where not exists (select 1 from returns where order_id = o.id);
select id from orders except select order_id from returns;
-- semi join as intersect
select id from orders where id in (select order_id from returns);
select id from orders intersect select order_id from returns;
-- join that a foreign key makes needless
select sum(quantity) from items join orders on order_id = id;
select sum(quantity) from items;
-- join on a nullable foreign key
select count(*) from orders o join customers c on c.id = o.customer_id;
select count(customer_id) from orders;
-- outer join to a key that nothing reads
select o.id, amount from orders o left join customers c on c.id = o.customer_id;
select id, amount from orders;
-- outer join that a filter makes inner
select o.id from orders o left join customers c on c.id = o.customer_id where region = 'north';
select o.id from orders o join customers c on c.id = o.customer_id and region = 'north';
-- left as right join
select c.id, o.id from customers c left join orders o on c.id = o.customer_id;
select c.id, o.id from orders o right join customers c on c.id = o.customer_id;
-- distinct on a key
select distinct id, status from orders;
select id, status from orders;
-- distinct on a unique column
select count(distinct email) from customers;
select count(email) from customers;
-- distinct as group by
select distinct customer_id, status from orders;
select customer_id, status from orders group by customer_id, status;
-- count distinct as a subquery
select count(distinct customer_id) from orders;
select count(*) from (select customer_id from orders where customer_id is not null group by 1) c;
-- count of a column that is never NULL
select status, count(day) from orders group by status;
select status, count(*) from orders group by 1;
-- filter that a check implies
select order_id, line from items where quantity >= 1;
select order_id, line from items;
-- filter that a check of two columns implies
select count(*) from items where price - cost >= 0;
select count(*) from items;
-- list that a check completes
select id from customers where tier <> 1;
select id from customers where tier in (2, 3);
-- or as in
select id from orders where status = 'new' or status = 'paid';
select id from orders where status in ('paid', 'new');
-- or as union
select id from orders where status = 'new' or amount > 100;
select id from orders where status = 'new' union select id from orders where amount > 100;
-- or as disjoint union all
select amount from orders where status = 'new' or amount > 100;
select amount from orders where status = 'new' union all select amount from orders where amount > 100 and status <> 'new';
-- de morgan
select id from orders where not (amount > 10 and customer_id = 2);
select id from orders where amount <= 10 or customer_id <> 2;
-- strict bound on integers
select order_id, line from items where quantity > 5;
select order_id, line from items where quantity >= 6;
-- strict bound on decimals
select id from orders where amount > 9.99;
select id from orders where amount >= 10;
-- constant moved across
select order_id, line from items where quantity + 3 > 10;
select order_id, line from items where quantity > 7;
-- prefix as a substring
select id from orders where status like 'pa%';
select id from orders where substring(status, 1, 2) = 'pa';
-- prefix as a range
select id from orders where status like 'pa%';
select id from orders where status >= 'pa' and status < 'pb';
-- coalesce in a filter
select id from orders where coalesce(amount, 0) < 5;
select id from orders where amount < 5 or amount is null;
-- case as filter
select customer_id, sum(case when status = 'paid' then amount end) from orders group by 1;
select customer_id, sum(amount) filter (where status = 'paid') from orders group by 1;
-- tally as count
select status, sum(case when amount > 10 then 1 else 0 end) from orders group by 1;
select status, count(case when amount > 10 then 1 end) from orders group by 1;
-- having as where
select status, count(*) from orders group by status having status <> 'void';
select status, count(*) from orders where status <> 'void' group by status;
-- having threshold
select customer_id from orders group by 1 having count(*) > 3;
select customer_id from (select customer_id, count(*) as n from orders group by 1) c where n >= 4;
-- aggregate before the join
select region, sum(amount) from orders o join customers c on c.id = o.customer_id group by region;
select region, sum(total) from (select customer_id, sum(amount) as total from orders group by 1) o join customers c on c.id = o.customer_id group by region;
-- scalar count as an outer join
select id, (select count(*) from orders o where o.customer_id = c.id) from customers c;
select c.id, count(o.id) from customers c left join orders o on o.customer_id = c.id group by c.id;
-- count above zero as exists
select id from customers c where (select count(*) from orders o where o.customer_id = c.id) > 0;
select id from customers c where exists (select 1 from orders o where o.customer_id = c.id);
-- subquery as with
select status, n from (select status, count(*) as n from orders group by 1) s where n > 1;
with s as (select status, count(*) as n from orders group by 1) select * from s where n > 1;
-- running total as a subquery
select id, sum(amount) over (order by id) from orders;
select id, (select sum(amount) from orders i where i.id <= o.id) from orders o;
-- floats: mean as sum over count
select status, avg(weight) from orders group by 1;
select status, sum(weight) / nullif(count(weight), 0) from orders group by 1;
-- floats: factor out of a sum
select sum(weight * 0.1) from orders where weight > 0.07;
select sum(weight) / 10 from orders where weight > 0.07;
-- floats: sum in two steps
select sum(weight) from orders where weight between -0.3 and 0.3;
select sum(part) from (select sum(weight) as part from orders where weight between -0.3 and 0.3 group by status) s;
-- floats: above the mean, without dividing
select id from orders where weight > 0.1 and weight > (select avg(weight) from orders where weight > 0.1);
select id from orders, (select sum(weight) as total, count(*) as n from orders where weight > 0.1) t where weight > 0.1 and weight * n > total;
-- floats: a fifth of the mean
select order_id, line from items where quantity < (select 0.2 * avg(quantity) from items);
select order_id, line from items where quantity * 5 < (select avg(quantity) from items);
-- floats: threshold on a scaled value
select id from orders where weight * 0.1 > 0.3;
select id from orders where weight > 3;
-- floats: rounded mean
select status, round(avg(amount), 1) from orders where amount > 0.05 group by 1;
select status, round(sum(amount) / count(*), 1) from orders where amount > 0.05 group by 1;
-- floats: variance from its moments
select var_pop(weight) from orders where weight > 0.1;
select avg(weight * weight) - avg(weight) * avg(weight) from orders where weight > 0.1;
-- floats: sorted by a computed value
select status, sum(weight * 0.1) as w from orders group by 1 order by w desc nulls last limit 2;
select status, sum(weight) / 10 as w from orders group by 1 order by w desc nulls last, status desc limit 2;
-- floats: rank by a computed value
select status, rank() over (order by sum(weight * 0.1)) from orders group by 1;
select status, rank() over (order by sum(weight)) from orders group by 1;
-- types: decimal as float
select status, sum(amount) from orders group by 1;
select status, sum(cast(amount as double)) from orders group by 1;
-- types: count as a sum
select status, count(*) from orders group by 1;
select status, sum(1.0) as n from orders group by 1;
-- types: truth as a number
select id, status = 'paid' from orders;
select id, case when status = 'paid' then 1 else 0 end from orders;
-- ties: order of tied rows
select id, status from orders order by status;
select id, status from orders order by status, id desc;
-- ties: an order that the original leaves open
select id from orders;
select id from orders order by amount desc, id desc;
-- limit: cuts a tie
select id, amount from orders order by amount desc limit 3;
select id, amount from orders order by amount desc, id desc limit 3;
-- limit: by a key that is not returned
select id from orders order by day limit 2;
select id from (select id, day, row_number() over (order by day, id desc) as place from orders) o where place <= 2 order by day;
-- limit: with an offset
select id, status from orders order by status limit 2 offset 1;
select id, status from orders order by status, id desc limit 2 offset 1;
-- limit: of groups
select customer_id, count(*) as n from orders group by 1 order by n desc limit 2;
select * from (select customer_id, sum(1) as n from orders group by 1) c order by n desc, customer_id desc limit 2;
-- limit: without an order
select id from orders where status = 'paid' limit 2;
select id from orders where status = 'paid' order by id desc limit 2;
-- limit: before a join
select o.id, region, day from orders o left join customers c on c.id = o.customer_id order by day desc limit 2;
select o.id, region, day from (select * from orders order by day desc, id desc limit 2) o left join customers c on c.id = o.customer_id order by day desc;
-- limit: in a subquery that cuts a tie
select sum(amount) from (select id, amount from orders order by day limit 2) o;
select sum(amount) from (select amount, row_number() over (order by day, weight desc, id desc) as place from orders) o where place <= 2;
-- limit: greatest value
select max(day) from orders having count(*) > 0;
select day from orders order by day desc limit 1;
-- ties: latest row of each customer
select customer_id, status from (select *, row_number() over (partition by customer_id order by day desc) as place from orders) o where place = 1;
select distinct on (customer_id) customer_id, status from orders order by customer_id, day desc, weight, id desc;
-- ties: latest row by arg_max
select customer_id, status from (select *, row_number() over (partition by customer_id order by day desc) as place from orders) o where place = 1;
select customer_id, arg_max(status, day) from orders group by 1;
-- ties: arg_max as a window
select customer_id, arg_max(status, day) from orders group by 1;
select customer_id, status from (select *, row_number() over (partition by customer_id order by day desc, id) as place from orders) o where place = 1;
-- ties: rank as a join to the maximum
select id from (select id, rank() over (partition by status order by day desc) as place from orders) o where place = 1;
select id from orders join (select status, max(day) as day from orders group by 1) m using (status, day);
-- ties: any value
select customer_id, any_value(status) from orders group by 1;
select customer_id, max(status) from orders group by 1;
-- nulls: the default order spelt out
select id, amount from orders order by amount, id;
select id, amount from orders order by amount is null, amount, id;
-- nulls: equal or both NULL
select a.id, b.id from orders a join orders b on a.customer_id is not distinct from b.customer_id;
select a.id, b.id from orders a join orders b on a.customer_id = b.customer_id or (a.customer_id is null and b.customer_id is null);
-- the original fails on more rows
select id, (select reason from returns where order_id = o.id) from orders o;
select id, (select max(reason) from returns where order_id = o.id) from orders o;
-- division by zero guarded
select id, amount / weight from orders;
select id, amount / nullif(weight, 0) from orders;
