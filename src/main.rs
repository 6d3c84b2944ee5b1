//! The `xmlgate` command.
#![warn(unreachable_pub)]

mod cli;

#[global_allocator]
static HEAP: xmlgate::Heap = xmlgate::Heap;

fn main() -> std::process::ExitCode {
    cli::main()
}
