//! One machine's settings, as data.

/// The settings of one machine. It is cheap to clone.
#[derive(Clone, Default)]
pub struct MachineSettings {}
