//! What each agent does with the answer of a hook.
