//! Empty: `World::apply_update` now writes received values and tells the script.
