//! Spreads work over threads that each own something, such as a tree or a map.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Error;

/// Items are started in order, and the results come in that order. An error stops the rest.
pub(crate) fn map<W: Send, I: Sync, T: Send>(
    workers: &mut [W],
    items: &[I],
    work: impl Fn(&mut W, &I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let next = AtomicUsize::new(0);
    let take_turns = |worker: &mut W| {
        let mut done = Vec::new();
        loop {
            let at = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(at) else { return Ok(done) };
            done.push((at, work(worker, item).inspect_err(|_| next.store(items.len(), Relaxed))?));
        }
    };
    let shares: Vec<Result<Vec<(usize, T)>, Error>> = std::thread::scope(|scope| {
        let busy = workers.iter_mut().take(items.len());
        let threads: Vec<_> = busy.map(|worker| scope.spawn(|| take_turns(worker))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|share| share.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    let mut done: Vec<_> =
        shares.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    done.sort_by_key(|(at, _)| *at);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}
