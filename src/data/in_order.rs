//! Hands the outputs of numbered jobs to one consumer in order, holding only a few at a time.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Outputs that one job may pile up before it waits for the consumer.
const OUTPUTS_PER_JOB: usize = 64;

/// The consumer has no thread of its own: whoever completes the next output runs it.
pub struct InOrder<T, F> {
    state: Mutex<State<T>>,
    changed: Condvar,
    consume: Mutex<F>,
    jobs_in_flight: usize,
}

struct State<T> {
    /// The number of the job at the front of `jobs`.
    first: usize,
    jobs: VecDeque<Outputs<T>>,
    consuming: bool,
    stopped: bool,
    waiting: usize,
}

struct Outputs<T> {
    ready: VecDeque<T>,
    closed: bool,
}

/// A panic reaches the caller through the thread that raised it, so poison adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T, F: FnMut(T) -> ControlFlow<()>> InOrder<T, F> {
    pub fn new(jobs_in_flight: usize, consume: F) -> Self {
        Self {
            state: Mutex::new(State {
                first: 0,
                jobs: VecDeque::new(),
                consuming: false,
                stopped: false,
                waiting: 0,
            }),
            changed: Condvar::new(),
            consume: Mutex::new(consume),
            jobs_in_flight,
        }
    }

    /// Waits for room and numbers the next job, unless the consumer has stopped.
    pub fn open(&self) -> Option<usize> {
        let mut state = self.wait_while(|state| state.jobs.len() >= self.jobs_in_flight)?;
        state.jobs.push_back(Outputs {
            ready: VecDeque::new(),
            closed: false,
        });
        Some(state.first + state.jobs.len() - 1)
    }

    pub fn push(&self, job: usize, output: T) -> ControlFlow<()> {
        self.update(job, |outputs| outputs.ready.push_back(output))
    }

    pub fn close(&self, job: usize) -> ControlFlow<()> {
        self.update(job, |outputs| outputs.closed = true)
    }

    /// Runs a thread's share of the work, releasing the other threads if it panics.
    pub fn guarded(&self, work: impl FnOnce()) {
        struct Release<'a, T>(&'a Mutex<State<T>>, &'a Condvar);
        impl<T> Drop for Release<'_, T> {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    lock(self.0).stopped = true;
                    self.1.notify_all();
                }
            }
        }
        let _release = Release(&self.state, &self.changed);
        work();
    }

    fn update(&self, job: usize, change: impl FnOnce(&mut Outputs<T>)) -> ControlFlow<()> {
        let full = |state: &State<T>| state.jobs[job - state.first].ready.len() >= OUTPUTS_PER_JOB;
        let Some(mut state) = self.wait_while(full) else {
            return ControlFlow::Break(());
        };
        let position = job - state.first;
        change(&mut state.jobs[position]);
        while !state.consuming && !state.stopped {
            let Some(front) = state.jobs.front_mut() else {
                break;
            };
            if let Some(output) = front.ready.pop_front() {
                state.consuming = true;
                drop(state);
                let flow = lock(&self.consume)(output);
                state = lock(&self.state);
                state.consuming = false;
                state.stopped |= flow.is_break();
            } else if front.closed {
                state.jobs.pop_front();
                state.first += 1;
            } else {
                break;
            }
            if state.waiting > 0 {
                self.changed.notify_all();
            }
        }
        if state.stopped {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn wait_while(&self, blocked: impl Fn(&State<T>) -> bool) -> Option<MutexGuard<'_, State<T>>> {
        let mut state = lock(&self.state);
        while !state.stopped && blocked(&state) {
            state.waiting += 1;
            state = self
                .changed
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.waiting -= 1;
        }
        (!state.stopped).then_some(state)
    }
}
