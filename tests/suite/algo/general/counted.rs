//! A length on the device, which no algorithm may read past.

use volten::algo::{self, Order, Scan};
use volten::{
    Buffer, Counted, Error, Gpu, Handle, Param, Plan, Planner, Recorder, Result, closure,
};
use volten_tests::{gpu, gpu_with};

use super::super::numbers::{assert_same, random};
use super::{Monoid, Sample};

const CAPACITY: usize = 30_000;

/// `items`, with numbers after them that would win any comparison.
fn counted(gpu: &Gpu, items: &[u32]) -> Result<Counted<u32>> {
    let padding = [0, u32::MAX].into_iter().cycle();
    let all: Vec<_> = items.iter().copied().chain(padding).take(CAPACITY).collect();
    Counted::new(gpu.upload(&all)?, &gpu.upload(&[items.len() as u32])?)
}

fn for_each_count(check: impl Fn(&Gpu, Vec<u32>, Counted<u32>) -> Result<()>) -> Result<()> {
    let gpu = &*gpu();
    [0, 1, 2, 1000, 8192, 10_001, CAPACITY].into_iter().try_for_each(|len| {
        let items = random(len, 1, |bits| (2 + bits as u32 % 5000) | 1);
        check(gpu, items.clone(), counted(gpu, &items)?)
    })
}

#[test]
fn reductions_see_no_padding() -> Result<()> {
    for_each_count(|gpu, items, x| {
        let one = |result: Result<Buffer<u32>>| result.unwrap().read().unwrap()[0];
        let (least, most) = (items.iter().min(), items.iter().max());
        let place =
            |it| items.iter().position(|own| Some(own) == it).map_or(u32::MAX, |at| at as u32);
        assert_eq!(one(algo::min(gpu, &x)), *least.unwrap_or(&u32::MAX));
        assert_eq!(one(algo::max(gpu, &x)), *most.unwrap_or(&0));
        assert_eq!(
            [algo::argmin(gpu, &x), algo::argmax(gpu, &x)].map(one),
            [least, most].map(place)
        );
        assert_eq!(one(algo::sum(gpu, &x)), items.iter().sum::<u32>());
        assert_eq!(
            one(algo::dot(gpu, &x, &x)),
            items.iter().fold(0u32, |sum, it| sum.wrapping_add(it * it))
        );
        assert_eq!(one(algo::histogram(gpu, &x, 1, ..)), items.len() as u32);
        Ok(())
    })
}

#[test]
fn maps_scans_and_filters_keep_the_count() -> Result<()> {
    for_each_count(|gpu, items, mut x| {
        let op = closure!(|a: u32, b: u32| a.then(b));
        assert_same(&algo::scan(gpu, &x, 1, op)?.read()?, &u32::running(&items)[1..], "scan");
        let whole = gpu.upload(&[0, u32::MAX])?;
        let totals = algo::reduce_segments(gpu, &x, &whole, 1, op)?;
        assert_eq!(totals.read()?, [u32::total(items.clone())]);
        let ones = gpu.map(&x, closure!(|x| x & 1))?;
        let ranks =
            algo::scan_by_key(gpu, &ones, &ones, Scan::Exclusive, 0, closure!(|a, b| a + b))?;
        assert!(ranks.read()?.into_iter().eq(0..items.len() as u32));

        let small = algo::filter(gpu, &x, closure!(|x| x < 2500))?;
        let expected: Vec<_> = items.iter().copied().filter(|&it| it < 2500).collect();
        assert_same(&small.read()?, &expected, "filter");
        // Of two counts, the least holds.
        let sums = gpu.map((&x, &small, 0..CAPACITY as u32), closure!(|(a, b, at)| a + b + at))?;
        let sum = |(at, (a, b)): (u32, (&u32, &u32))| a + b + at;
        assert!(sums.read()?.into_iter().eq((0..).zip(items.iter().zip(&expected)).map(sum)));

        let lens =
            gpu.generate(1, closure!(|_| [x.len() as u32, x.last().copied().unwrap_or(7)]))?;
        assert_eq!(lens.read()?, [[items.len() as u32, *items.last().unwrap_or(&7)]]);
        gpu.update(&mut x, closure!(|x| *x += 1))?;
        let (padded, count) = x.into_padded(9)?;
        let expected = items.iter().map(|it| it + 1).chain([9; CAPACITY]).take(CAPACITY);
        assert!(padded.read()?.into_iter().eq(expected));
        assert_eq!(count.read()?, [items.len() as u32]);
        Ok(())
    })
}

#[test]
fn sorts_and_searches_see_no_padding() -> Result<()> {
    for_each_count(|gpu, items, mut x| {
        let mut order: Vec<_> = (0..items.len() as u32).collect();
        order.sort_by_key(|&at| items[at as usize]);
        let sorted: Vec<_> = order.iter().map(|&at| items[at as usize]).collect();

        let indices = algo::argsort(gpu, &x, Order::Ascending)?;
        assert_same(&indices.read()?, &order, "argsort");
        assert_same(&algo::gather(gpu, &x, &indices)?.read()?, &sorted, "gather");
        assert_eq!(algo::gather(gpu, &x, &gpu.upload(&[items.len() as u32 + 1])?)?.read()?, [0]);
        let best = gpu.read(&algo::top_k(gpu, &x, 5, Order::Ascending)?)?;
        assert_eq!(
            (&*best.0, &*best.1),
            (&sorted[..items.len().min(5)], &order[..items.len().min(5)])
        );

        let mut places = gpu.map((&x, 0..CAPACITY as u32), closure!(|(_, at)| [at; 3]))?;
        algo::sort_pairs(gpu, &mut x, &mut places, Order::Ascending)?;
        assert_same(&x.read()?, &sorted, "keys");
        assert!(places.read()?.into_iter().eq(order.iter().map(|&at| [at; 3])));
        let end = algo::upper_bound(gpu, &x, &gpu.upload(&[u32::MAX])?)?;
        assert_eq!(end.read()?, [items.len() as u32]);
        algo::sort(gpu, &mut x, Order::Descending)?;
        assert!(x.read()?.iter().eq(sorted.iter().rev()));
        algo::sort_by_key(gpu, &mut x, Order::Ascending.bits(0..20), closure!(|x| x))?;
        assert_same(&x.read()?, &sorted, "sort_by_key");
        Ok(())
    })
}

#[test]
fn checked_mode_sees_inside_a_closure_which_is_never_given_padding() -> Result<()> {
    let gpu = &*gpu_with(|builder| builder.checked(true));
    let divide = closure!(|x: u32| 1000 / x);
    let run = |items: &[u32]| {
        let x = counted(gpu, items)?;
        let quotients = algo::mapped(&x, divide);
        let large = algo::filter(gpu, quotients, closure!(|it| it > 200))?;
        let sums =
            algo::scan_by_key(gpu, &x, quotients, Scan::Inclusive, 0, closure!(|a, b| a + b))?;
        gpu.read(&(algo::sum(gpu, quotients)?, large, sums))
    };
    assert_eq!(run(&[2, 2, 10])?, (vec![1100], vec![500, 500], vec![500, 1000, 100]));
    assert_eq!(run(&[])?, (vec![0], vec![], vec![]));
    let error = run(&[2, 0]).unwrap_err().to_string();
    assert!(error.contains("divide by zero") && error.contains("counted.rs"), "{error}");
    Ok(())
}

/// The sum of the values over `least` for each key.
fn group<R: Recorder>(
    r: &R,
    (keys, values): (&Buffer<u32, R>, &Buffer<u32, R>),
    least: &Buffer<u32, R>,
) -> Result<(Counted<u32, R>, Counted<u32, R>)> {
    let (mut keys, mut values) =
        algo::filter(r, (keys, values), closure!(|(_, it)| it > least[0]))?;
    algo::sort_pairs(r, &mut keys, &mut values, Order::Ascending)?;
    algo::reduce_by_key(r, &keys, &values, 0, closure!(|a, b| a + b))
}

#[test]
fn plans_take_and_return_counts_that_change_from_run_to_run() -> Result<()> {
    let gpu = &*gpu();
    let (keys, values) =
        (random(9000, 1, |it| it as u32 % 70), random(9000, 2, |it| it as u32 % 1000));
    let table = (&gpu.upload(&keys)?, &gpu.upload(&values)?);
    let first = Plan::new(|p, (keys, values, least): (Handle<u32>, Handle<u32>, Param<u32>)| {
        group(p, (&keys, &values), &least)
    });
    let second = Plan::new(|p, mut sums: Counted<u32, Planner>| {
        algo::sort(p, &mut sums, Order::Descending)?;
        Ok((algo::min(p, &sums)?, sums))
    });
    let (mut first, mut second) = (first.job(gpu), second.job(gpu));
    for least in [500, 995, 1000, 0] {
        let mut expected = std::collections::BTreeMap::new();
        for (key, value) in keys.iter().zip(&values).filter(|it| *it.1 > least) {
            *expected.entry(*key).or_insert(0) += value;
        }
        let mut expected: (Vec<_>, Vec<_>) = expected.into_iter().unzip();
        assert_eq!(gpu.read(&group(gpu, table, &gpu.upload(&[least])?)?)?, expected);
        let mut groups = first.run((table.0, table.1, least))?;
        assert_eq!(gpu.read(&groups)?, expected);

        expected.1.sort_by(|a, b| b.cmp(a));
        let lowest = vec![*expected.1.last().unwrap_or(&u32::MAX)];
        assert_eq!(gpu.read(&second.run(&mut groups.1)?)?, (lowest, expected.1.clone()));
        assert_eq!(groups.1.read()?, expected.1);
    }
    assert_eq!(gpu.stats().validation_errors, 0);
    Ok(())
}

#[test]
fn counts_that_do_not_fit_are_cut_or_refused() -> Result<()> {
    let gpu = &*gpu();
    let new = |count: &[u32]| Counted::new(gpu.upload(&[3u32, 1, 2])?, &gpu.upload(count)?);
    let (all, mut two, mut plain) = (new(&[99])?, new(&[2])?, gpu.zeros::<u32>(3)?);
    assert_eq!(
        (all.count().read()?, format!("{all:?}")),
        (vec![3], "Counted<u32>[at most 3]".into())
    );
    for (result, expected) in [
        (new(&[1, 2]).map(drop), "count"),
        (gpu.map((&plain, &two), closure!(|(a, b)| a + b)).map(drop), "inputs"),
        (gpu.map((&two, 0..4), closure!(|(a, b)| a + b)).map(drop), "inputs"),
        (algo::sort_pairs(gpu, &mut two, &mut plain, Order::Ascending), "values"),
        (
            algo::scan_by_key(gpu, &two, &plain, Scan::Inclusive, 0, closure!(|a, b| a + b))
                .map(drop),
            "input",
        ),
    ] {
        let error = result.unwrap_err();
        assert!(
            matches!(&error, Error::Argument { argument, .. } if &**argument == expected),
            "{error}"
        );
        assert_eq!(error.location().map(|it| it.file()), Some(file!()), "{error}");
    }
    assert_eq!((all.read()?, two.read()?), (vec![3, 1, 2], vec![3, 1]));
    let error = algo::concat(gpu, &two, &all, usize::MAX).unwrap_err();
    assert!(
        matches!(error, Error::Limit { .. }) && error.to_string().contains("concat"),
        "{error}"
    );
    Ok(())
}

#[test]
fn pairs_with_two_counts_are_sorted_below_the_lesser_eagerly_and_in_plans() -> Result<()> {
    let plan = Plan::new(|p, mut pairs: (Counted<u32, Planner>, Counted<[u32; 3], Planner>)| {
        algo::sort_pairs(p, &mut pairs.0, &mut pairs.1, Order::Ascending)
    });
    for_each_count(|gpu, items, _| {
        let places = Vec::from_iter(0..5000);
        let new = || -> Result<_> {
            Ok((counted(gpu, &items)?, gpu.map(&counted(gpu, &places)?, closure!(|at| [at; 3]))?))
        };
        let (mut eager, mut planned) = (new()?, new()?);
        algo::sort_pairs(gpu, &mut eager.0, &mut eager.1, Order::Ascending)?;
        plan.job(gpu).run((&mut planned.0, &mut planned.1))?;

        let (mut sorted, mut order) = (items.clone(), places.clone());
        let len = items.len().min(places.len());
        sorted[..len].sort_unstable();
        order[..len].sort_by_key(|&at| items[at as usize]);
        for (keys, values) in [eager, planned] {
            assert_same(&keys.read()?, &sorted, "keys");
            assert!(values.read()?.into_iter().eq(order.iter().map(|&at| [at; 3])));
        }
        Ok(())
    })
}

#[test]
fn keys_and_indices_may_be_the_only_counted_argument() -> Result<()> {
    let gpu = &*gpu();
    let (keys, places) = (counted(gpu, &[2, 2, 1])?, 10..10 + CAPACITY as u32);
    let sums = algo::reduce_by_key(gpu, &keys, places.clone(), 0, closure!(|a, b| a + b))?;
    assert_eq!(gpu.read(&sums)?, (vec![2, 1], vec![21, 12]));
    let mut target = gpu.zeros::<u32>(4)?;
    algo::scatter(gpu, places, &counted(gpu, &[3, 1])?, &mut target)?;
    assert_eq!(target.read()?, [0, 11, 0, 10]);
    Ok(())
}

#[test]
fn concat_keeps_what_fits_and_counts_the_rest() -> Result<()> {
    for_each_count(|gpu, items, x| {
        let (three, none) = (counted(gpu, &[7, 8, 9])?, gpu.zeros::<u32>(0)?);
        let len = items.len();
        for capacity in [0, len.saturating_sub(1), len + 2, len + 5000] {
            let results = [
                (algo::concat(gpu, &x, &three, capacity)?, [&items[..], &[7, 8, 9]].concat()),
                (algo::concat(gpu, 7..10, &x, capacity)?, [&[7, 8, 9], &items[..]].concat()),
                (algo::concat(gpu, &none, &x, capacity)?, items.clone()),
            ];
            for ((all, left_out), right) in results {
                let (kept, rest) = right.split_at(capacity.min(right.len()));
                assert_same(&all.read()?, kept, "concat");
                assert_eq!((all.capacity(), left_out.read()?), (capacity, vec![rest.len() as u32]));
            }
        }
        Ok(())
    })
}

#[test]
fn a_list_of_two_columns_grows_and_shrinks_in_one_job() -> Result<()> {
    type List = (Counted<u32, Planner>, Counted<f32, Planner>);
    let plan = Plan::new(|p, ((age, mass), born): (List, Param<u32>)| {
        let (age, mass) = algo::filter(p, (&age, &mass), closure!(|(age, _)| age < 2))?;
        let new = algo::filter(p, 0..4, closure!(|at| at < born))?;
        let older = algo::mapped((&age, &mass), closure!(|(age, mass)| (age + 1, mass)));
        algo::concat(p, older, algo::mapped(&new, closure!(|at| (0u32, at as f32))), 6)
    });
    let gpu = gpu();
    let (mut job, zero) = (plan.job(&gpu), gpu.zeros(1)?);
    let mut list = (Counted::new(gpu.zeros(6)?, &zero)?, Counted::new(gpu.zeros(6)?, &zero)?);
    let mut right = Vec::<(u32, f32)>::new();
    for born in [3, 4, 0, 1, 0, 0, 0, 2] {
        let left_out;
        (list, left_out) = job.run((&list, born))?;
        right = right.iter().filter(|it| it.0 < 2).map(|it| (it.0 + 1, it.1)).collect();
        right.extend((0..born).map(|at| (0, at as f32)));
        assert_eq!(left_out.read()?, [right.split_off(right.len().min(6)).len() as u32]);
        assert_eq!(gpu.read(&list)?, right.iter().copied().unzip());
    }
    Ok(())
}
