//! Embedding notices a file that changes, but not one that is added.

fn main() {
    println!("cargo::rerun-if-changed=console/public");
}
