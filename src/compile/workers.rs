//! Shares the compiler's work on function bodies among threads.
//!
//! Each body is checked and emitted without regard to the others, and a whole game has tens of
//! thousands. The results keep the order of the bodies, so the program and its diagnostics are the
//! same on any number of threads.

use std::sync::Mutex;

use super::STACK_BYTES;

/// A thread is worth starting for about this many bodies. So a small program starts none.
const ITEMS_PER_THREAD_MIN: usize = 2000;
/// Parsing and declaring stay on one thread and take over half the time, so more would gain little.
const HELPERS_MAX: usize = 3;

/// Gives the result of `work` for each of `items`, in their order. The calling thread works on
/// them, beside at most `helpers` others.
pub fn map_in_order<T: Send, R: Send>(
    items: Vec<T>,
    helpers: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let helpers = helpers.min(HELPERS_MAX).min(items.len() / ITEMS_PER_THREAD_MIN);
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.into_iter().zip(&mut results));
    let take_next = || queue.lock().expect("no work is done under the lock").next();
    let drain_queue = || {
        while let Some((item, result)) = take_next() {
            *result = Some(work(item));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // If the system has no thread to spare, the others do its share.
            _ = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, drain_queue);
        }
        drain_queue();
    });
    results.into_iter().map(|result| result.expect("the queue has been drained")).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_their_order_on_any_number_of_threads() {
        let doubled: Vec<u32> = (0..20_000).map(|number| 2 * number).collect();
        for helpers in [0, 1, 64] {
            let results = super::map_in_order((0..20_000).collect(), helpers, |n: u32| 2 * n);
            assert_eq!(results, doubled, "with {helpers} helpers");
        }
    }
}
