//! The `uscript` command.

/// Compiling and replicating make many small values. With the system's allocator, starting on a
/// game and playing a match each take about a fifth longer.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    uscript::run_command_line()
}
