//! Lets natives use the game's own data for the length of one call.
//!
//! A world cannot hold a borrow, since it outlives it. So the data is moved into the world, with
//! its default left in its place, and is moved back afterwards, even if a native panics.

use std::any::Any;

use crate::world::Lent;

/// Moves the data back when it is dropped.
struct Loan<'a, Borrower, T: Any> {
    borrower: &'a mut Borrower,
    place: fn(&mut Borrower) -> &mut Lent,
    home: &'a mut T,
    /// What was lent before, if loans nest.
    outer: Lent,
}

impl<Borrower, T: Any> Drop for Loan<'_, Borrower, T> {
    fn drop(&mut self) {
        let lent = std::mem::replace((self.place)(self.borrower), self.outer.take());
        if let Some(Ok(data)) = lent.map(|data| data.downcast()) {
            *self.home = *data;
        }
    }
}

/// Runs `work` while `data` is in the `place` of `borrower`.
pub(super) fn lend<Borrower, T: Any + Default + Send, R>(
    borrower: &mut Borrower,
    place: fn(&mut Borrower) -> &mut Lent,
    data: &mut T,
    work: impl FnOnce(&mut Borrower) -> R,
) -> R {
    let outer = place(borrower).replace(Box::new(std::mem::take(data)));
    let loan = Loan { borrower, place, home: data, outer };
    work(loan.borrower)
}
