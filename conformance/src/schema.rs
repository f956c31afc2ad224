//! Validates payloads and answers against the schemas.
