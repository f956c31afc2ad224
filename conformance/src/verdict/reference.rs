//! The protocol reference, written from the agents' tables.
