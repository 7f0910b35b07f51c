//! Gives a machine's scripts their settings.

use super::{Host, Vm};
use crate::settings::MachineSettings;

impl<H: Host> Vm<H> {
    /// Makes `settings` this machine's. Call it before any object is made.
    pub fn load_settings(&mut self, settings: MachineSettings) {
        self.settings = settings;
    }
}
