//! Which shard judges each mutant. Every shard works out the whole split, from the same facts.

use std::cmp::Reverse;

/// A shard may be ahead of the lightest by one part in so many of an even share.
const PARTS_OF_A_SHARE: u128 = 50;

#[derive(Clone, Copy)]
pub struct Item<'i> {
    pub id: &'i str,
    /// 0 if it is not known.
    pub cost: u64,
}

/// The shard of each item. The order of `items` does not matter.
///
/// A mutant stays in the shard that its id gives, where that shard's cache has its last verdict, unless
/// that shard is ahead. The most costly are placed first, so that rebuilds and slow tests each spread
/// evenly, however wrong the ratio between their costs is.
pub fn shards(items: &[Item], count: u32) -> Vec<u32> {
    let mut shards = Vec::from_iter(items.iter().map(|item| by_id(item.id, count)));
    let total: u128 = items.iter().map(|item| u128::from(item.cost)).sum();
    let slack = total / u128::from(count) / PARTS_OF_A_SHARE;
    let mut order = Vec::from_iter((0..items.len()).filter(|at| items[*at].cost > 0));
    order.sort_by_key(|at| (Reverse(items[*at].cost), items[*at].id));
    // With more shards than mutants, those beyond stay empty or have one mutant each.
    let mut loads = vec![0u128; order.len().min(count as usize)];
    for at in order {
        let own = shards[at] as usize;
        let lightest = (0..loads.len()).min_by_key(|shard| loads[*shard]).unwrap_or(0);
        let stays = loads.get(own).is_some_and(|load| *load <= loads[lightest] + slack);
        let shard = if stays { own } else { lightest };
        loads[shard] += u128::from(items[at].cost);
        shards[at] = shard as u32;
    }
    shards
}

/// The same for two shards exactly if they have the same mutants, and split them alike.
pub fn digest(items: &[Item], shards: &[u32]) -> String {
    let mut all = Vec::from_iter(items.iter().map(|item| item.id).zip(shards));
    all.sort();
    let mut hasher = blake3::Hasher::new();
    for (id, shard) in all {
        hasher.update(id.as_bytes()).update(&shard.to_le_bytes());
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

fn by_id(id: &str, count: u32) -> u32 {
    (u64::from_str_radix(id, 16).unwrap_or(0) % u64::from(count)) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(count: u32) -> Vec<String> {
        (0..count).map(|n| blake3::hash(&n.to_le_bytes()).to_hex()[..12].to_owned()).collect()
    }

    fn items(ids: &[String], cost: impl Fn(usize) -> u64) -> Vec<Item<'_>> {
        ids.iter().enumerate().map(|(at, id)| Item { id, cost: cost(at) }).collect()
    }

    #[test]
    fn with_no_costs_the_id_decides() {
        let ids = ["0", "5", "a", "f", "1f"].map(String::from);
        assert_eq!(shards(&items(&ids, |_| 0), 4), [0, 1, 2, 3, 3]);
    }

    #[test]
    fn costly_mutants_of_one_shard_are_spread() {
        let ids = ["0", "4", "8", "c", "1", "2"].map(String::from);
        let items = items(&ids, |at| if at < 4 { 1000 } else { 1 });
        assert_eq!(shards(&items, 4), [0, 1, 2, 3, 1, 2]);
        assert!(shards(&items, u32::MAX).iter().all(|shard| *shard < 6));
    }

    #[test]
    fn the_shards_are_even_and_most_mutants_stay_where_their_id_puts_them() {
        let ids = ids(2000);
        let items = items(&ids, |at| 1_000_000 / (at as u64 + 5));
        let (split, mut loads) = (shards(&items, 4), [0; 4]);
        items.iter().zip(&split).for_each(|(item, shard)| loads[*shard as usize] += item.cost);
        let total: u64 = loads.iter().sum();
        assert!(loads.iter().all(|load| load * 100 < total * 26), "{loads:?}");
        let moved = items.iter().zip(&split).filter(|(item, shard)| by_id(item.id, 4) != **shard);
        assert!(moved.count() < items.len() / 10);
    }

    #[test]
    fn the_digest_follows_the_split_and_not_the_order() {
        let ids = ids(50);
        let of = |items: &[Item]| digest(items, &shards(items, 3));
        let mut costly = items(&ids, |at| at as u64 % 7);
        let first = of(&costly);
        costly.reverse();
        assert_eq!(of(&costly), first);
        assert_ne!(of(&costly[1..]), first);
        assert_ne!(of(&items(&ids, |_| 0)), first);
    }
}
