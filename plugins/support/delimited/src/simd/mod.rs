//! Finds the special bytes among 64 at a time, with the best instructions that the processor has.

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::mem::MaybeUninit;

/// Room for the position of each bit of a mask, written in whole groups.
pub type Slots = [MaybeUninit<u32>; 65];

/// The steps that differ between processors. Masks have one bit for each byte of a block, first byte lowest.
/// Implementations must be `#[inline(always)]`.
pub trait Instructions: Copy {
    /// The bytes that equal `wanted`.
    fn find(self, block: &[u8; 64], wanted: u8) -> u64;

    /// Each bit becomes the parity of the bits up to it.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
    }

    /// Fills a slot for each bit with `start` plus its position. Filling more than that avoids a branch for each.
    #[inline(always)]
    fn positions(self, start: u32, mut bits: u64, slots: &mut Slots) {
        for group in slots.as_chunks_mut::<13>().0 {
            for slot in group {
                slot.write(start.wrapping_add(bits.trailing_zeros()));
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }
}

/// Work that is compiled once for each set of instructions.
pub trait Kernel {
    type Output;

    /// Implementations must be `#[inline(always)]`.
    fn run(self, instructions: impl Instructions) -> Self::Output;
}

/// The sets of instructions, from the one that every processor has to the fastest.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    Portable,
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon,
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
}

impl Level {
    /// Those that this processor has.
    pub fn available() -> impl Iterator<Item = Self> {
        let levels = [
            Some(Self::Portable),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Some(Self::Neon),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Self::Avx512),
        ];
        levels.into_iter().flatten()
    }

    pub fn fastest() -> Self {
        Self::available().last().unwrap_or(Self::Portable)
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            Self::Portable => kernel.run(Portable),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon => kernel.run(arm::Neon),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(instructions) => instructions.run(kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(instructions) => instructions.run(kernel),
        }
    }
}

/// Compares eight bytes at a time in ordinary registers.
#[derive(Clone, Copy)]
struct Portable;

impl Instructions for Portable {
    #[inline(always)]
    fn find(self, block: &[u8; 64], wanted: u8) -> u64 {
        const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
        block.as_chunks::<8>().0.iter().rev().fold(0, |mask, &word| {
            let difference = u64::from_le_bytes(word) ^ u64::from_le_bytes([wanted; 8]);
            let equal = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
            mask << 8 | (equal >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
        })
    }
}
