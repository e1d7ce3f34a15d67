//! A table query: filter, group by key, join and top ten, with one read at the end. How many rows
//! each step keeps is known only on the device.
//!
//! ```sql
//! SELECT region, revenue FROM customers JOIN (
//!     SELECT customer, SUM(cents) AS revenue FROM orders WHERE day >= 300 GROUP BY customer
//! ) ON id = customer ORDER BY revenue DESC LIMIT 10
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use volten::algo::{self, Order};
use volten::rust::philox;
use volten::{Gpu, closure};

const ORDERS: u32 = 200_000;
const CUSTOMERS: u32 = 5000;
const FIRST_DAY: u32 = 300;

/// An order's customer, day and cents.
#[volten::function]
fn order(row: u32) -> (u32, u32, u32) {
    let [customer, day, cents, _] = philox([row, 0, 0, 0], [1, 0]);
    (customer % (2 * CUSTOMERS), day % 365, cents % 10_000)
}

/// A customer's id and region. The ids are sorted, and half of those in the orders are missing.
#[volten::function]
fn customer(row: u32) -> (u32, u32) {
    (2 * row, row % 7)
}

fn main() -> Result<()> {
    let gpu = &Gpu::new()?;
    let buyers = gpu.map(0..ORDERS, closure!(|row| order(row).0))?;
    let days = gpu.map(0..ORDERS, closure!(|row| order(row).1))?;
    let cents = gpu.map(0..ORDERS, closure!(|row| order(row).2))?;
    let ids = gpu.map(0..CUSTOMERS, closure!(|row| customer(row).0))?;
    let regions = gpu.map(0..CUSTOMERS, closure!(|row| customer(row).1))?;

    // WHERE
    let is_recent = closure!(|(_, day, _)| day >= FIRST_DAY);
    let (buyers, _, cents) = algo::filter(gpu, (&buyers, &days, &cents), is_recent)?;

    // GROUP BY
    let by_buyer = algo::argsort(gpu, &buyers, Order::Ascending)?;
    let (buyers, cents) = algo::gather(gpu, (&buyers, &cents), &by_buyer)?;
    let (buyers, revenues) = algo::reduce_by_key(gpu, &buyers, &cents, 0, closure!(|a, b| a + b))?;

    // JOIN
    let rows = algo::lower_bound(gpu, &ids, &buyers)?;
    let is_known = closure!(|(buyer, row, _): (u32, u32, u32)| {
        (row as usize) < ids.len() && ids[row as usize] == buyer
    });
    let (_, rows, revenues) = algo::filter(gpu, (&buyers, &rows, &revenues), is_known)?;

    // ORDER BY and LIMIT
    let (revenues, places) = algo::top_k(gpu, &revenues, 10, Order::Descending)?;
    let regions = gpu.map(&places, closure!(|at| regions[rows[at as usize] as usize]))?;

    let (regions, revenues) = gpu.read(&(&regions, &revenues))?;
    let (found, expected) = (Vec::from_iter(regions.into_iter().zip(revenues)), query_on_cpu());
    ensure!(found == expected, "the GPU has {found:?}, and the CPU {expected:?}");
    println!("The ten best customers' regions and revenues, as on the CPU: {found:?}");
    Ok(())
}

fn query_on_cpu() -> Vec<(u32, u32)> {
    let mut revenues = BTreeMap::<u32, u32>::new();
    for (buyer, _, cents) in (0..ORDERS).map(order).filter(|&(_, day, _)| day >= FIRST_DAY) {
        *revenues.entry(buyer).or_default() += cents;
    }
    let joined = |(id, region)| Some((region, *revenues.get(&id)?));
    let mut rows: Vec<_> = (0..CUSTOMERS).map(customer).filter_map(joined).collect();
    rows.sort_by_key(|&(_, revenue)| Reverse(revenue));
    rows.truncate(10);
    rows
}
