//! NEON, which every 64-bit Arm processor has.

use std::arch::aarch64::*;
use std::mem::transmute;

use super::Instructions;

#[derive(Clone, Copy)]
pub struct Neon;

impl Instructions for Neon {
    /// NEON cannot gather the top bits, so each match keeps its own bit of a byte, and neighbours are added up.
    #[inline(always)]
    fn find(self, block: &[u8; 64], wanted: u8) -> u64 {
        // SAFETY: the target has NEON, the sizes agree, and any bits are a valid vector.
        unsafe {
            let bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let parts = transmute::<[u8; 64], [uint8x16_t; 4]>(*block);
            let [a, b, c, d] = parts.map(|part| vandq_u8(vceqq_u8(part, vdupq_n_u8(wanted)), bits));
            let fours = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
        }
    }
}
