//! Sends a client's calls, and sends those again that the server may still be waiting for.
//!
//! A lost reliable packet holds up all behind it for more than a round trip. So while a prediction
//! is unanswered, each tick also sends a datagram with all ordered calls since the last answered
//! one. The server takes each call from whichever packet brings it first.
//!
//! That datagram also says that the client has made no further call up to now. From that the server
//! can tell an actor that has stopped from one whose moves are late.

use std::collections::VecDeque;

use crate::net::Traffic;
use crate::net::message::{
    CallMessage, CallRequest, Outbound, RepeatedCall, RepeatedRequest, Repeats, TimedCall,
    ToServer, encoded_len,
};
use crate::time::Time;

/// A replicated call gets no answer. It is taken to have arrived after this long.
const REPLICATED_CALL_MEMORY: Time = Time::millis(500);
/// Where calls are timed, the datagram goes for this long after any call, answered or not.
const AFTERMATH: Time = Time::millis(200);
/// The most calls in one datagram, and the most bytes that it takes besides them.
const REPEATS_MAX: usize = 64;
const HEADER_BYTES_MAX: usize = 24;

#[derive(Clone, Default)]
pub struct CallSender {
    /// The server has asked for all calls to be timed.
    pub times_all: bool,
    has_predicted: bool,
    /// How many ordered calls have been sent.
    count: u64,
    /// The last of those, oldest first, each with the key of the latest prediction up to it.
    recent: VecDeque<(TimedCall, u32)>,
    last_key: u32,
    last_call: Option<Time>,
}

/// When the calls of a tick are made, and what the client shows then.
#[derive(Clone, Copy)]
pub struct CallTiming {
    pub time: Time,
    pub view_time: Time,
}

impl CallTiming {
    fn stamp(self, request: CallRequest) -> TimedCall {
        let view_delay = ((self.time - self.view_time).0 / 1000).clamp(0, i32::MAX.into()) as u32;
        TimedCall { request, time: self.time, view_delay }
    }
}

impl CallSender {
    pub fn send_replicated(
        &mut self,
        outbound: &mut Outbound,
        call: CallMessage,
        is_reliable: bool,
        timing: CallTiming,
    ) {
        let traffic = Traffic::of_call(is_reliable);
        self.count += u64::from(is_reliable);
        if is_reliable && (self.times_all || self.has_predicted) {
            self.remember(timing.stamp(CallRequest::Replicated(call.clone())));
        }
        if self.times_all {
            self.last_call = Some(timing.time);
            outbound.send(traffic, &ToServer::Timed(timing.stamp(CallRequest::Replicated(call))));
        } else {
            outbound.send(traffic, &ToServer::Call(call));
        }
    }

    pub fn send_predicted(
        &mut self,
        outbound: &mut Outbound,
        request: CallRequest,
        timing: CallTiming,
    ) {
        let timed = timing.stamp(request);
        self.has_predicted = true;
        self.count += 1;
        self.last_key += 1;
        self.last_call = Some(timing.time);
        self.remember(timed.clone());
        outbound.send(Traffic::Reliable, &ToServer::Timed(timed));
    }

    fn remember(&mut self, call: TimedCall) {
        if self.recent.len() == REPEATS_MAX {
            self.recent.pop_front();
        }
        self.recent.push_back((call, self.last_key));
    }

    /// Ends the tick at `now`, by which the server has answered all keys up to `answered_key`.
    pub fn send_repeats(&mut self, outbound: &mut Outbound, now: Time, answered_key: u32) {
        while let Some((call, key)) = self.recent.front() {
            let has_arrived = match call.request {
                CallRequest::Replicated(_) => {
                    *key < answered_key || now > call.time + REPLICATED_CALL_MEMORY
                }
                _ => *key <= answered_key,
            };
            if !has_arrived {
                break;
            }
            self.recent.pop_front();
        }
        let has_just_called = self.last_call.is_some_and(|last| now <= last + AFTERMATH);
        if answered_key < self.last_key || (self.times_all && has_just_called) {
            let room = outbound.datagram_room().saturating_sub(HEADER_BYTES_MAX);
            let repeats =
                Repeats { time: now, count: self.count, calls: self.newest_calls(now, room) };
            outbound.send_alone(Traffic::Repeats, &ToServer::Repeats(repeats));
        }
    }

    /// As many of the recent calls as fit into `room` bytes, newest first. The older ones have had
    /// more chances to arrive.
    fn newest_calls(&self, now: Time, mut room: usize) -> Vec<RepeatedCall> {
        let newest_first = || self.recent.iter().rev().map(|(call, _)| call);
        let (mut time, mut view_delay) = (now, 0);
        let mut calls = Vec::new();
        for (index, call) in newest_first().enumerate() {
            let same = newest_first().take(index).position(|newer| newer.request == call.request);
            let repeated = RepeatedCall {
                request: match same {
                    Some(newer) => RepeatedRequest::Same(newer as u8),
                    None => RepeatedRequest::New(call.request.clone()),
                },
                age: time - call.time,
                view_delay: call.view_delay as i32 - view_delay,
            };
            let Some(left) = room.checked_sub(encoded_len(&repeated)) else { break };
            room = left;
            (time, view_delay) = (call.time, call.view_delay as i32);
            calls.push(repeated);
        }
        calls
    }
}
