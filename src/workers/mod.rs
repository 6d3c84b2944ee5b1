//! Runs work on several threads and hands back the results in the order in which the work was given.
//!
//! The calling thread is one of the workers: it works whenever the others have enough waiting. So one job needs no
//! thread, and neither does a single piece of work.

pub(crate) mod warm;

use std::collections::{BTreeMap, VecDeque};
use std::panic::{self, AssertUnwindSafe};
use std::thread::{self, Scope, ScopedJoinHandle};

use crossbeam_channel::{Receiver, Sender};
use rustix::process::{Resource, getrlimit};

use crate::model::SharedScope;
use crate::spill::Budget;

/// Trees are walked recursively, to a depth of 1,000.
const STACK_BYTES: usize = 16 << 20;
/// The C library sets these addresses aside for the heap of each thread.
const HEAP_ADDRESS_BYTES: usize = 64 << 20;
const UNDER_WAY_PER_JOB: usize = 16;

/// How many threads fit the system's limits on this process. Each counts in full against `ulimit -d` and `ulimit -v`
/// however little it uses, so together they get only a quarter of each.
pub(crate) fn most_jobs() -> usize {
    let fitting = |resource, bytes: usize| match getrlimit(resource).current.map(usize::try_from) {
        Some(Ok(limit)) => limit / 4 / bytes,
        _ => usize::MAX,
    };
    fitting(Resource::Data, STACK_BYTES).min(fitting(Resource::As, STACK_BYTES + HEAP_ADDRESS_BYTES)).max(1)
}

/// Starts a thread that works within this thread's budget of memory and its scope of names. Gives none if the system has no more threads.
fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Option<ScopedJoinHandle<'scope, T>> {
    let budget = Budget::current();
    let names = SharedScope::current();
    let work = move || {
        let _entered = budget.map(Budget::enter);
        if let Some(names) = names {
            names.join();
        }
        work()
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()
}

/// Calls `body` with a queue. `work` runs with `own` on this thread, and with what `new_worker` makes on the others.
pub(crate) fn with_queue<W, T: Send, R: Send, Out>(
    jobs: usize,
    own: &mut W,
    new_worker: &(dyn Fn() -> W + Sync),
    work: &(dyn Fn(&mut W, T) -> R + Sync),
    body: impl FnOnce(&mut Queue<'_, W, T, R>) -> Out,
) -> Out {
    let (give, waiting) = crossbeam_channel::unbounded::<(usize, T)>();
    let (deliver, delivered) = crossbeam_channel::unbounded();
    thread::scope(|scope| {
        let spawn = || {
            let (waiting, deliver) = (waiting.clone(), deliver.clone());
            // Without another thread, this one does all the work.
            spawn(scope, move || {
                let mut worker = None;
                for (number, task) in waiting {
                    let result =
                        panic::catch_unwind(AssertUnwindSafe(|| work(worker.get_or_insert_with(new_worker), task)));
                    let _ = deliver.send((number, result));
                }
            });
        };
        let (waiting, done) = (&waiting, BTreeMap::new());
        let mut queue = Queue {
            own,
            work,
            spawn: &spawn,
            jobs,
            give,
            waiting,
            own_tasks: VecDeque::new(),
            delivered,
            done,
            given: 0,
            shared: 0,
            taken: 0,
        };
        body(&mut queue)
    })
}

/// What `work` makes of each item, in their order.
pub(crate) fn map<T: Send, R: Send>(
    jobs: usize,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if jobs == 1 {
        return items.into_iter().map(work).collect();
    }
    with_queue(jobs, &mut (), &|| (), &|(), item| work(item), |queue| {
        items.into_iter().for_each(|item| queue.give(item));
        std::iter::from_fn(|| queue.wait()).collect()
    })
}

/// Does two things at once, if there are several `jobs`. Otherwise the first is done first.
pub(crate) fn both<A: Send, B>(jobs: usize, first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let Some(other) = (jobs > 1).then(|| spawn(scope, &first)).flatten() else { return (first(), second()) };
        let second = second();
        (other.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), second)
    })
}

/// One job for so few rows or records that starting a thread would take longer than they do.
pub(crate) fn jobs_for(count: usize, jobs: usize) -> usize {
    if count < 1000 { 1 } else { jobs }
}

pub(crate) struct Queue<'a, W, T, R> {
    /// This thread's worker, which is free between calls.
    pub own: &'a mut W,
    work: &'a (dyn Fn(&mut W, T) -> R + Sync),
    spawn: &'a dyn Fn(),
    jobs: usize,
    give: Sender<(usize, T)>,
    waiting: &'a Receiver<(usize, T)>,
    /// With one job, tasks wait here. A channel would cost a small file several percent of its time.
    own_tasks: VecDeque<T>,
    delivered: Receiver<(usize, thread::Result<R>)>,
    done: BTreeMap<usize, R>,
    given: usize,
    /// How many of the given tasks were offered to the other threads.
    shared: usize,
    taken: usize,
}

impl<W, T, R> Queue<'_, W, T, R> {
    pub(crate) fn give(&mut self, task: T) {
        if self.jobs == 1 {
            self.own_tasks.push_back(task);
        } else {
            if (1..self.jobs).contains(&self.shared) {
                (self.spawn)();
            }
            self.shared += 1;
            let _ = self.give.send((self.given, task));
        }
        self.given += 1;
    }

    /// Does the task at once if the others have work waiting. That suits a task whose data this thread has just
    /// written, since it need not move to another core's cache.
    pub(crate) fn give_or_work(&mut self, task: T) {
        if self.jobs == 1 || self.waiting.len() < self.jobs - 1 {
            return self.give(task);
        }
        let result = (self.work)(self.own, task);
        self.done.insert(self.given, result);
        self.given += 1;
    }

    /// The next result if it is ready. Call it until it gives none after each [`Self::give`]: it works or waits as
    /// long as too much is under way.
    pub(crate) fn ready(&mut self) -> Option<R> {
        self.next(3 * (self.jobs - 1), UNDER_WAY_PER_JOB * self.jobs)
    }

    /// Whether other threads may do some of the work.
    pub(crate) fn is_shared(&self) -> bool {
        self.jobs > 1
    }

    /// Whether it was ever given as much as may be under way.
    pub(crate) fn has_filled(&self) -> bool {
        self.given >= UNDER_WAY_PER_JOB * self.jobs
    }

    /// The next result, or none when all have been taken.
    pub(crate) fn wait(&mut self) -> Option<R> {
        self.next(0, 0)
    }

    fn next(&mut self, most_waiting: usize, most_under_way: usize) -> Option<R> {
        if let Some(task) = self.own_tasks.pop_front() {
            self.taken += 1;
            return Some((self.work)(self.own, task));
        }
        loop {
            while let Ok(delivery) = self.delivered.try_recv() {
                self.keep(delivery);
            }
            if let Some(result) = self.done.remove(&self.taken) {
                self.taken += 1;
                return Some(result);
            }
            if self.waiting.len() <= most_waiting && self.given - self.taken <= most_under_way {
                return None;
            }
            if let Ok((number, task)) = self.waiting.try_recv() {
                let result = (self.work)(self.own, task);
                self.done.insert(number, result);
            } else if self.given - self.taken > most_under_way {
                let delivery = self.delivered.recv().ok()?;
                self.keep(delivery);
            }
        }
    }

    fn keep(&mut self, (number, result): (usize, thread::Result<R>)) {
        self.done.insert(number, result.unwrap_or_else(|payload| panic::resume_unwind(payload)));
    }
}

impl<W, T, R> Drop for Queue<'_, W, T, R> {
    /// Work that nobody will take is not started.
    fn drop(&mut self) {
        while self.waiting.try_recv().is_ok() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_back_in_order_with_any_number_of_jobs() {
        for jobs in [1, 2, 7] {
            let uneven =
                |(): &mut (), number: u64| (0..number % 7 * 1000).fold(number, |same, _| std::hint::black_box(same));
            let results = with_queue(jobs, &mut (), &|| (), &uneven, |queue| {
                let mut results = Vec::new();
                for number in 0..500 {
                    queue.give(number);
                    results.extend(std::iter::from_fn(|| queue.ready()));
                }
                results.extend(std::iter::from_fn(|| queue.wait()));
                results
            });
            assert_eq!(results, (0..500).collect::<Vec<_>>());
        }
    }
}
