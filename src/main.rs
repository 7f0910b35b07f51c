//! The `uscript` command.

fn main() -> std::process::ExitCode {
    uscript::run_command_line()
}
