//! Drives the real agents against a scripted model.
