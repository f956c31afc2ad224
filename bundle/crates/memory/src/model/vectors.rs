//! Each message's vector, kept in the store so that a search need not read the messages.

use std::ops::ControlFlow;

use anyhow::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Model, Vector, dot};
use crate::recall::rank::NEIGHBOUR_WEIGHT;
use crate::store::{Filter, Place, Store};

const EMBEDDED: &str = "embedded";

#[derive(Default, Serialize, Deserialize)]
struct Embedded {
    model: String,
    /// The number of the last item that has its vector.
    through: i64,
}

impl Store {
    /// Gives at most `limit` items their vectors, and says whether all have one then.
    pub fn embed_new(&self, model: &Model, limit: usize) -> Result<bool> {
        self.write(|| {
            let mut embedded: Embedded = self.cell(EMBEDDED)?;
            if embedded.model != model.header.id {
                self.run("DELETE FROM vectors", [])?;
                embedded = Embedded { model: model.header.id.clone(), through: 0 };
            }
            let mut left = limit;
            self.visit(Filter::After(embedded.through), |stored| {
                let vector: Vec<u8> =
                    model.embed(&stored.item.text).0.into_iter().map(i8::cast_unsigned).collect();
                self.run(
                    "INSERT OR REPLACE INTO vectors VALUES (?, ?)",
                    params![stored.place.0, vector],
                )?;
                (embedded.through, left) = (stored.number, left - 1);
                Ok(if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })?;
            self.set_cell(EMBEDDED, &embedded).map(|()| left > 0)
        })
    }

    /// Has every item embedded again, since texts have changed.
    pub(crate) fn drop_vectors(&self) -> Result<()> {
        self.set_cell(EMBEDDED, &Embedded::default())?;
        self.run("DELETE FROM vectors", [])
    }

    pub fn has_vectors_of(&self, model: &Model) -> Result<bool> {
        Ok(self.cell::<Embedded>(EMBEDDED)?.model == model.header.id)
    }

    /// The cosine between a query and a message mixed with its neighbours.
    pub fn likeness(&self, place: Place, query: &Vector) -> Result<f32> {
        let (first, last) = (place.0 - 1, place.0 + 1);
        let (mut mixed, mut one) = (vec![0.0_f32; query.0.len()], Vec::new());
        self.each_row(
            "SELECT place, vector FROM vectors WHERE place BETWEEN ? AND ?",
            [first, last],
            |row| {
                one.clear();
                one.extend(row.get_ref(1)?.as_blob()?.iter().map(|part| part.cast_signed()));
                let weight = if row.get::<_, i64>(0)? == place.0 { 1.0 } else { NEIGHBOUR_WEIGHT };
                let weight = weight / dot(&one, &one).sqrt().max(1.0);
                for (sum, part) in mixed.iter_mut().zip(&one) {
                    *sum += weight * f32::from(*part);
                }
                Ok(())
            },
        )?;
        Ok(query.cosine(&Vector::along(&mixed)))
    }
}
