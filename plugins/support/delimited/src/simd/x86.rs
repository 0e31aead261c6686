//! AVX2 and AVX-512. A value of either type proves that the processor has those instructions.

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};

use super::{Instructions, Kernel, Slots};

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let has_bit_steps = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt");
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("pclmulqdq") && has_bit_steps).then_some(Self(()))
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[target_feature(enable = "avx2,pclmulqdq,bmi1,popcnt")]
        fn compiled<K: Kernel>(instructions: Avx2, kernel: K) -> K::Output {
            kernel.run(instructions)
        }
        // SAFETY: `self` proves the features.
        unsafe { compiled(self, kernel) }
    }
}

impl Instructions for Avx2 {
    #[inline(always)]
    fn find(self, block: &[u8; 64], wanted: u8) -> u64 {
        // SAFETY: `self` proves the features, the sizes agree, and any bits are a valid vector.
        unsafe {
            let ([low, high], wanted) = (transmute::<[u8; 64], [__m256i; 2]>(*block), _mm256_set1_epi8(wanted as i8));
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
            u64::from(low) | u64::from(high) << 32
        }
    }

    /// Multiplies by all ones, with no carries.
    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        // SAFETY: `self` proves the features.
        unsafe {
            _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1))) as u64
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Avx512(Avx2);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        Avx2::detect().filter(|_| flowgate_values::has_avx512()).map(Self)
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[target_feature(enable = "avx512vbmi2,avx512bw,pclmulqdq,bmi1,popcnt")]
        fn compiled<K: Kernel>(instructions: Avx512, kernel: K) -> K::Output {
            kernel.run(instructions)
        }
        // SAFETY: `self` proves the features.
        unsafe { compiled(self, kernel) }
    }
}

impl Instructions for Avx512 {
    #[inline(always)]
    fn find(self, block: &[u8; 64], wanted: u8) -> u64 {
        // SAFETY: `self` proves the features, the sizes agree, and any bits are a valid vector.
        unsafe { _mm512_cmpeq_epi8_mask(transmute::<[u8; 64], __m512i>(*block), _mm512_set1_epi8(wanted as i8)) }
    }

    #[inline(always)]
    fn prefix_xor(self, bits: u64) -> u64 {
        self.0.prefix_xor(bits)
    }

    #[inline(always)]
    fn positions(self, start: u32, bits: u64, slots: &mut Slots) {
        // SAFETY: as in `find`.
        unsafe {
            let all = transmute::<[u8; 64], __m512i>(std::array::from_fn(|position| position as u8));
            let (mut found, start) = (_mm512_maskz_compress_epi8(bits, all), _mm512_set1_epi32(start as i32));
            for (number, group) in (1..).zip(slots.as_chunks_mut::<16>().0) {
                let positions = _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(found)), start);
                *group = transmute::<__m512i, [MaybeUninit<u32>; 16]>(positions);
                if bits.count_ones() <= 16 * number {
                    break;
                }
                found = _mm512_alignr_epi32::<4>(found, found);
            }
        }
    }
}
