//! The statements that a database client is given.

use super::Call;
use crate::shell::Shell;
use crate::shell::text::Text;
use crate::stores;

impl Shell<'_> {
    pub(super) fn note_statements(&mut self, call: Call) {
        let Some(index) = self.cause.invocation else { return };
        if stores::client_language(&self.effects.invocations[index]).is_none() {
            return;
        }
        let (invocation, by) = (self.effects.invocations[index].clone(), self.cause);
        let mut read = |name: &str| {
            let word = Text::from(name);
            let text = self.written(&word).map(|text| text.to_string());
            text.or_else(|| self.is_local().then(|| stores::script_at(&self.path(&word)))?)
        };
        if !call.mentions(&["--help"]) {
            let statements = stores::of_client(&invocation, by, &mut read);
            self.effects.statements.extend(statements);
        }
    }
}
