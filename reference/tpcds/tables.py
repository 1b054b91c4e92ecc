"""The 24 tables of clause 2, and those in which a refresh set arrives (appendix A)."""

from dataclasses import replace

from ...contracts.tables import ForeignKey, Table
from ..tables import column

DIMENSION_BY_SUFFIX = {
    "date_sk": "date_dim",
    "time_sk": "time_dim",
    "item_sk": "item",
    "customer_sk": "customer",
    "cdemo_sk": "customer_demographics",
    "hdemo_sk": "household_demographics",
    "addr_sk": "customer_address",
    "promo_sk": "promotion",
    **{f"{name}_sk": name for name in ("store", "reason", "warehouse", "ship_mode", "income_band")},
    **{f"{name}_sk": name for name in ("call_center", "catalog_page", "web_page", "web_site")},
}
ADDRESS = (
    "street_number:10 street_name:60 street_type:15 suite_number:10 city:60 county:30 state:2 zip:10 country:20 "
    "gmt_offset:rate"
)
VERSIONS = "rec_start_date:date rec_end_date:date"
PRICES = (
    "quantity wholesale_cost:$ list_price:$ sales_price:$ ext_discount_amt:$ ext_sales_price:$ ext_wholesale_cost:$ "
    "ext_list_price:$ ext_tax:$ coupon_amt:$"
)
SHIPPED = "ext_ship_cost:$ net_paid:$ net_paid_inc_tax:$ net_paid_inc_ship:$ net_paid_inc_ship_tax:$ net_profit:$"
REFUND = "return_tax:$ return_amt_inc_tax:$ fee:$ return_ship_cost:$ refunded_cash:$ reversed_charge:$"
RETURNED = "return_qty return_amt:$ return_tax:$ return_fee:$ return_ship_cost:$ refunded_cash:$ reversed_charge:$"


def _parties(*roles: str) -> str:
    return " ".join(f"{role}_{key}_sk" for role in roles for key in ("customer", "cdemo", "hdemo", "addr"))


def _table(name: str, prefix: str, columns: str) -> Table:
    """A column may hold NULL, unless its word ends in !."""
    defined = (column(prefix, word.removesuffix("!"), nullable=not word.endswith("!")) for word in columns.split())
    return Table(name, tuple(defined))


def _keyed(name: str, prefix: str, columns: str, key: str = "") -> Table:
    """Unless it is named, the key is the first column. Foreign keys follow from the columns' names."""
    table = _table(name, prefix, columns)
    foreign_keys = tuple(
        ForeignKey((each,), dimension)
        for each in table.column_names
        for suffix, dimension in DIMENSION_BY_SUFFIX.items()
        if each.endswith(f"_{suffix}") and dimension != name
    )
    names = tuple(f"{prefix}_{short}" for short in key.split()) or (table.columns[0].name,)
    return replace(table, key=names, foreign_keys=foreign_keys, key_stays_unique=not key)


# fmt: off
TABLES = (
    _keyed("date_dim", "d", """date_sk! date_id:16! date:date! month_seq week_seq quarter_seq year dow moy dom qoy
        fy_year fy_quarter_seq fy_week_seq day_name:9 quarter_name:6 holiday:1 weekend:1 following_holiday:1 first_dom
        last_dom same_day_ly same_day_lq current_day:1 current_week:1 current_month:1 current_quarter:1
        current_year:1"""),
    _keyed("time_dim", "t", "time_sk! time_id:16! time! hour minute second am_pm:2 shift:20 sub_shift:20 meal_time:20"),
    _keyed("income_band", "ib", "income_band_sk! lower_bound upper_bound"),
    _keyed("reason", "r", "reason_sk! reason_id:16! reason_desc:100"),
    _keyed("ship_mode", "sm", "ship_mode_sk! ship_mode_id:16! type:30 code:10 carrier:20 contract:20"),
    _keyed("household_demographics", "hd", "demo_sk! income_band_sk buy_potential:15 dep_count vehicle_count"),
    _keyed("customer_demographics", "cd", """demo_sk! gender:1 marital_status:1 education_status:20 purchase_estimate
        credit_rating:10 dep_count dep_employed_count dep_college_count"""),
    _keyed("customer_address", "ca", f"address_sk! address_id:16! {ADDRESS} location_type:20"),
    _keyed("customer", "c", """customer_sk! customer_id:16! current_cdemo_sk current_hdemo_sk current_addr_sk
        first_shipto_date_sk first_sales_date_sk salutation:10 first_name:20 last_name:30 preferred_cust_flag:1
        birth_day birth_month birth_year birth_country:20 login:13 email_address:50 last_review_date_sk"""),
    _keyed("item", "i", f"""item_sk! item_id:16! {VERSIONS} item_desc:200 current_price:$ wholesale_cost:$ brand_id
        brand:50 class_id class:50 category_id category:50 manufact_id manufact:50 size:20 formulation:20 color:20
        units:10 container:10 manager_id product_name:50"""),
    _keyed("promotion", "p", """promo_sk! promo_id:16! start_date_sk end_date_sk item_sk cost:cost response_target
        promo_name:50 channel_dmail:1 channel_email:1 channel_catalog:1 channel_tv:1 channel_radio:1 channel_press:1
        channel_event:1 channel_demo:1 channel_details:100 purpose:15 discount_active:1"""),
    _keyed("warehouse", "w", f"warehouse_sk! warehouse_id:16! warehouse_name:20 warehouse_sq_ft {ADDRESS}"),
    _keyed("store", "s", f"""store_sk! store_id:16! {VERSIONS} closed_date_sk store_name:50 number_employees
        floor_space hours:20 manager:40 market_id geography_class:100 market_desc:100 market_manager:40 division_id
        division_name:50 company_id company_name:50 {ADDRESS} tax_precentage:rate"""),  # the specification's spelling
    _keyed("call_center", "cc", f"""call_center_sk! call_center_id:16! {VERSIONS} closed_date_sk open_date_sk name:50
        class:50 employees sq_ft hours:20 manager:40 mkt_id mkt_class:50 mkt_desc:100 market_manager:40 division
        division_name:50 company company_name:50 {ADDRESS} tax_percentage:rate"""),
    _keyed("catalog_page", "cp", """catalog_page_sk! catalog_page_id:16! start_date_sk end_date_sk department:50
        catalog_number catalog_page_number description:100 type:100"""),
    _keyed("web_site", "web", f"""site_sk! site_id:16! {VERSIONS} name:50 open_date_sk close_date_sk class:50
        manager:40 mkt_id mkt_class:50 mkt_desc:100 market_manager:40 company_id company_name:50 {ADDRESS}
        tax_percentage:rate"""),
    _keyed("web_page", "wp", f"""web_page_sk! web_page_id:16! {VERSIONS} creation_date_sk access_date_sk autogen_flag:1
        customer_sk url:100 type:50 char_count link_count image_count max_ad_count"""),
    _keyed("inventory", "inv", "date_sk! item_sk! warehouse_sk! quantity_on_hand", "date_sk warehouse_sk item_sk"),
    _keyed("store_sales", "ss", f"""sold_date_sk sold_time_sk item_sk! customer_sk cdemo_sk hdemo_sk addr_sk store_sk
        promo_sk ticket_number:big! {PRICES} net_paid:$ net_paid_inc_tax:$ net_profit:$""", "ticket_number item_sk"),
    _keyed("store_returns", "sr", f"""returned_date_sk return_time_sk item_sk! customer_sk cdemo_sk hdemo_sk addr_sk
        store_sk reason_sk ticket_number:big! return_quantity return_amt:$ {REFUND} store_credit:$ net_loss:$""",
        "ticket_number item_sk"),
    _keyed("catalog_sales", "cs", f"""sold_date_sk sold_time_sk ship_date_sk {_parties("bill", "ship")} call_center_sk
        catalog_page_sk ship_mode_sk warehouse_sk item_sk! promo_sk order_number:big! {PRICES} {SHIPPED}""",
        "order_number item_sk"),
    _keyed("catalog_returns", "cr", f"""returned_date_sk returned_time_sk item_sk! {_parties("refunded", "returning")}
        call_center_sk catalog_page_sk ship_mode_sk warehouse_sk reason_sk order_number:big! return_quantity
        return_amount:$ {REFUND} store_credit:$ net_loss:$""", "order_number item_sk"),
    _keyed("web_sales", "ws", f"""sold_date_sk sold_time_sk ship_date_sk item_sk! {_parties("bill", "ship")}
        web_page_sk web_site_sk ship_mode_sk warehouse_sk promo_sk order_number:big! {PRICES} {SHIPPED}""",
        "order_number item_sk"),
    _keyed("web_returns", "wr", f"""returned_date_sk returned_time_sk item_sk! {_parties("refunded", "returning")}
        web_page_sk reason_sk order_number:big! return_quantity return_amt:$ {REFUND} account_credit:$ net_loss:$""",
        "order_number item_sk"),
)

SOURCES = (
    _table("s_purchase", "purc", """purchase_id:big store_id:16 customer_id:16 purchase_date:date purchase_time
        register_id clerk_id comment:100"""),
    _table("s_purchase_lineitem", "plin", """purchase_id:big line_number item_id:16 promotion_id:16 quantity
        sale_price:$ coupon_amt:$ comment:100"""),
    _table("s_catalog_order", "cord", """order_id:big bill_customer_id:16 ship_customer_id:16 order_date:date
        order_time ship_mode_id:16 call_center_id:16 order_comments:100"""),
    _table("s_catalog_order_lineitem", "clin", """order_id:big line_number item_id:16 promotion_id:16 quantity
        sales_price:$ coupon_amt:$ warehouse_id:16 ship_date:date catalog_number catalog_page_number ship_cost:$"""),
    _table("s_web_order", "word", """order_id:big bill_customer_id:16 ship_customer_id:16 order_date:date order_time
        ship_mode_id:16 web_site_id:16 order_comments:100"""),
    _table("s_web_order_lineitem", "wlin", """order_id:big line_number item_id:16 promotion_id:16 quantity
        sales_price:$ coupon_amt:$ warehouse_id:16 ship_date:date ship_cost:$ web_page_id:16"""),
    _table("s_store_returns", "sret", f"""store_id:16 purchase_id:16 line_number item_id:16 customer_id:16
        return_date:date return_time:10 ticket_number:big {RETURNED} store_credit:$ reason_id:16"""),
    _table("s_catalog_returns", "cret", f"""call_center_id:16 order_id:big line_number item_id:16
        return_customer_id:16 refund_customer_id:16 return_date:date return_time:10 {RETURNED} merchant_credit:$
        reason_id:16 shipmode_id:16 catalog_page_id:16 warehouse_id:16"""),
    _table("s_web_returns", "wret", f"""web_page_id:16 order_id:big line_number item_id:16 return_customer_id:16
        refund_customer_id:16 return_date:date return_time:10 {RETURNED} account_credit:$ reason_id:16"""),
    _table("s_inventory", "invn", "warehouse_id:16 item_id:16 date:date qty_on_hand"),
    _table("s_delete", "del", "first:date last:date"),
    _table("s_inventory_delete", "del", "first:date last:date"),
)
# fmt: on
