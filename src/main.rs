//! The `uscript` command.

/// A match makes and frees many small values, and a test many worlds. The system's allocator spends
/// longer on both.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    uscript::run_command_line()
}
