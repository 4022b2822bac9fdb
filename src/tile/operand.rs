//! The two factors of a product.

use super::{Element, SIZE, recast, require_tile};
use crate::shared::SharedCell;
use crate::{Wide, warp};
use core::marker::PhantomData;

/// Shared memory that a matrix is loaded from: eight elements to a cell.
type Cells<E> = [SharedCell<Wide<E>>];

#[inline(always)]
#[track_caller]
fn load<E: Element>(cells: &Cells<E>, stride: usize, along_k: bool) -> [u32; 8] {
    require_tile::<E>();
    let needed = stride.saturating_mul(SIZE - 1).saturating_add(2);
    assert!(
        needed <= cells.len(),
        "a tile with stride {stride} needs {needed} cells, and has {}",
        cells.len()
    );
    // A lane reads what other lanes wrote, and neither vendor's load orders that by itself.
    warp::sync();
    // SAFETY: the rows are in `cells`, and a `SharedCell` lies in shared memory.
    let registers = unsafe {
        backend!(TileBackend: load_operand(cells.as_ptr().cast::<Wide<E>>(), stride, along_k))
    };
    warp::sync();
    registers
}

/// `element` takes the outer index and `k`.
#[inline(always)]
#[track_caller]
fn gather<E: Element>(mut element: impl FnMut(usize, usize) -> E) -> [u32; 8] {
    require_tile::<E>();
    let (lane, mut elements) = (warp::lane(), recast::<_, [E; 16]>([0_u32; 8]));
    for i in 0..backend!(TileBackend: tile_counts()).0 {
        let (outer, k) = backend!(TileBackend: operand_position(lane, i as u32));
        elements[i] = element(outer as usize, k as usize);
    }
    recast(elements)
}

macro_rules! operands {
    ($($(#[$doc:meta])* $name:ident: rows along k: $along_k:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<E: Element>(pub(super) [u32; 8], pub(super) PhantomData<E>);

        impl<E: Element> $name<E> {
            /// Loads from shared memory, where row `r` is `cells[r * stride]` and the cell after it.
            ///
            /// It is a [`warp::sync`], so only other warps' writes need a barrier of their own. An
            /// odd `stride` keeps the rows in different banks.
            ///
            /// # Panics
            /// If `cells` ends before the last row does.
            #[inline(always)]
            #[track_caller]
            pub fn load(cells: &Cells<E>, stride: usize) -> Self {
                Self(load(cells, stride, $along_k), PhantomData)
            }

            /// Like [`load`](Self::load), but the rows in memory become its columns.
            #[inline(always)]
            #[track_caller]
            pub fn load_transposed(cells: &Cells<E>, stride: usize) -> Self {
                Self(load(cells, stride, !$along_k), PhantomData)
            }

            /// The matrix whose elements are `element(row, column)`. Several lanes may ask for one
            /// element, and must get the same value.
            #[inline(always)]
            #[track_caller]
            pub fn from_fn(mut element: impl FnMut(usize, usize) -> E) -> Self {
                Self(gather(|outer, k| if $along_k { element(outer, k) } else { element(k, outer) }), PhantomData)
            }
        }
    )*};
}

operands! {
    /// The matrix `A` of `A × B + C`.
    Left: rows along k: true;
    /// The matrix `B` of `A × B + C`.
    Right: rows along k: false;
}
