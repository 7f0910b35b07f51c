//! The reasons that a `why` event can give, each with the stable name that it has in JSON.

/// What has become of a variable's value or of a call, on one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NotReplicated,
    /// Its replication condition is false.
    Condition,
    /// The value equals what the client's copy starts with.
    Default,
    NotRelevant,
    /// The value waits for the actor's `NetUpdateTime`.
    Waiting,
    /// The client has the value already, as when a change is too small for the wire.
    Unchanged,
    Sent,
    Lost,
    SentAgain,
    Arrived,
    /// A client has changed its own copy of a variable.
    LocalWrite,
    /// A call has run where it was made, and nothing else was to be expected.
    Ran,
    NoOwner,
    NotSimulated,
    /// A call is skipped because its event is disabled, or it is `singular` and already running.
    Refused,
    /// A value is overtaken by a later one, or a call that was sent will never run.
    Dropped,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Reason::NotReplicated => "not-replicated",
            Reason::Condition => "condition",
            Reason::Default => "default",
            Reason::NotRelevant => "not-relevant",
            Reason::Waiting => "waiting",
            Reason::Unchanged => "unchanged",
            Reason::Sent => "sent",
            Reason::Lost => "lost",
            Reason::SentAgain => "sent-again",
            Reason::Arrived => "arrived",
            Reason::LocalWrite => "local-write",
            Reason::Ran => "ran",
            Reason::NoOwner => "no-owner",
            Reason::NotSimulated => "not-simulated",
            Reason::Refused => "refused",
            Reason::Dropped => "dropped",
        }
    }

    /// Whether a client has the server's value of a variable, after this.
    pub fn is_settled(self) -> bool {
        matches!(self, Reason::Default | Reason::Unchanged | Reason::Arrived)
    }
}
