//! Work on many threads, with results in the order of the input.

use std::{num::NonZeroUsize, sync::Mutex, thread};

use crossbeam_channel::bounded;

/// How many results each thread may get ahead of the slowest, which bounds memory.
const LOOKAHEAD: usize = 8;

/// Each thread takes the next item itself, so an item is worked on by the core that read it.
pub fn map_in_order<I: Iterator + Send, T: Send, E>(
    items: I,
    threads: NonZeroUsize,
    work: impl Fn(I::Item) -> T + Sync,
    mut deliver: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    if threads.get() == 1 {
        return items.map(work).try_for_each(deliver);
    }
    let items = Mutex::new(items.fuse());
    let (queue, turns) = bounded(threads.get() * LOOKAHEAD);
    thread::scope(|scope| {
        for _ in 0..threads.get() {
            let (queue, items, work) = (queue.clone(), &items, &work);
            // The turn is queued under the lock, which is what keeps the order.
            let take = move || {
                let mut items = items.lock().ok()?;
                let (result, turn) = bounded(1);
                queue.send(turn).ok()?;
                Some((items.next()?, result))
            };
            scope.spawn(move || {
                while let Some((item, result)) = take() {
                    if result.send(work(item)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(queue);
        // A turn ends without a result at the end of the input, or in a panic that the scope passes on.
        turns.into_iter().map_while(|turn| turn.recv().ok()).try_for_each(&mut deliver)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREADS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

    #[test]
    fn results_keep_their_order_when_work_is_uneven() {
        let mut seen = Vec::new();
        let work = |n: u32| {
            (0..n % 7).for_each(|_| thread::yield_now());
            n
        };
        let deliver = |n| {
            seen.push(n);
            Ok::<_, ()>(())
        };
        map_in_order(0..500, THREADS, work, deliver).unwrap();
        assert_eq!(seen, Vec::from_iter(0..500));
    }

    #[test]
    fn a_failed_delivery_ends_endless_input() {
        let deliver = |n: u64| if n < 100 { Ok(()) } else { Err(n) };
        assert_eq!(map_in_order(0.., THREADS, |n| n, deliver), Err(100));
    }
}
