//! Takes each of a client's ordered calls once, and in order, although it may come several times.
//!
//! Every prediction and reliable call comes in the reliable stream, where its number is its place
//! among those. It may also come earlier, in a datagram of [`Repeats`].

use smallvec::SmallVec;

use crate::net::ProtocolError;
use crate::net::message::{CallRequest, RepeatedRequest, Repeats, TimedCall, ToServer};
use crate::schema::FuncId;
use crate::world::World;

/// No honest client repeats more calls in one message.
const REPEATS_MAX: usize = 256;

/// What is to be acted on of one message.
pub type NewMessages = SmallVec<[ToServer; 1]>;

#[derive(Clone, Default)]
pub struct CallOrder {
    /// How many ordered calls have come reliably, and how many in any way.
    reliable: u64,
    taken: u64,
}

impl CallOrder {
    /// Adds to `new` what is to be acted on of a message that has just arrived. Repeated calls come
    /// out as [`ToServer::Timed`]. An empty [`Repeats`] follows them if no call is missing.
    pub fn sort_out(
        &mut self,
        world: &World,
        message: ToServer,
        new: &mut NewMessages,
    ) -> Result<(), ProtocolError> {
        if let ToServer::Repeats(repeats) = message {
            return self.take_repeats(repeats, new);
        }
        if is_ordered_call(world, &message) {
            self.reliable += 1;
            if self.reliable <= self.taken {
                return Ok(());
            }
            self.taken = self.reliable;
        }
        new.push(message);
        Ok(())
    }

    fn take_repeats(
        &mut self,
        repeats: Repeats,
        new: &mut NewMessages,
    ) -> Result<(), ProtocolError> {
        let Repeats { time, count, calls } = repeats;
        if calls.len() > REPEATS_MAX {
            return Err(ProtocolError("a message repeats too many calls"));
        }
        let Some(missing) =
            count.checked_sub(self.taken).filter(|&missing| missing <= calls.len() as u64)
        else {
            return Ok(());
        };

        let mut newest_first: Vec<TimedCall> = Vec::new();
        let (mut made, mut view_delay) = (time, 0u32);
        for call in calls.into_iter().take(missing as usize) {
            let request = match call.request {
                RepeatedRequest::New(request) => request,
                RepeatedRequest::Same(index) => {
                    let same = newest_first.get(usize::from(index));
                    same.ok_or(ProtocolError("a repeated call is the same as none"))?
                        .request
                        .clone()
                }
            };
            made = made - call.age;
            view_delay = view_delay.wrapping_add_signed(call.view_delay);
            newest_first.push(TimedCall { request, time: made, view_delay });
        }
        self.taken = count;
        new.extend(newest_first.into_iter().rev().map(ToServer::Timed));
        new.push(ToServer::Repeats(Repeats { time, count, calls: Vec::new() }));
        Ok(())
    }
}

fn is_ordered_call(world: &World, message: &ToServer) -> bool {
    match message {
        ToServer::Call(call)
        | ToServer::Timed(TimedCall { request: CallRequest::Replicated(call), .. }) => {
            (call.function as usize) < world.schema().functions.len()
                && world.is_reliable(FuncId(call.function))
        }
        ToServer::Timed(_) => true,
        _ => false,
    }
}
