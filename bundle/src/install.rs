//! Registering our hooks with an agent.
