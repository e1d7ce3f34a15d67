//! The checks on a declaration that the generated source around the user's depends on.

use volten_types::Scalar;

use super::super::declaration::{Declaration, scalar_of};
use crate::error::Result;
use crate::types::Type;

impl Declaration {
    pub(in super::super) fn check(&self) -> Result<()> {
        self.check_names()?;
        self.check_limits()?;
        let structs = self.structs();
        for (index, &(name, ty)) in structs.iter().enumerate() {
            if let Some((_, other)) = structs[..index].iter().find(|other| other.0 == name) {
                return Err(self.invalid(format!("{other} and {ty} share a name; rename one")));
            }
            if self.declares(name) {
                return Err(self.invalid(format!("`{name}` also names a struct; rename one")));
            }
        }
        Ok(())
    }

    fn check_names(&self) -> Result<()> {
        for (index, name) in self.names().enumerate() {
            let is_word = name.chars().all(|c| c == '_' || c.is_alphanumeric())
                && name.starts_with(|c: char| !c.is_numeric());
            let fault = if !is_word {
                "is no identifier; use letters, digits and `_`, and start with no digit"
            } else if name.starts_with("volten_") || name == "gid" || name == "main" {
                "is taken: volten uses `gid`, `main` and all names that start with `volten_`"
            } else if self.names().take(index).any(|earlier| earlier == name) {
                "is declared twice; give each argument and constant its own name"
            } else {
                continue;
            };
            return Err(self.invalid(format!("the name `{name}` {fault}")));
        }
        Ok(())
    }

    /// Every struct that the shader needs, once, and after those that it is made of.
    pub(super) fn structs(&self) -> Vec<(&str, &Type)> {
        let mut structs = Vec::new();
        for ty in self.all_types() {
            match ty {
                Type::Struct { name, .. } if !structs.contains(&(name.as_str(), ty)) => {
                    structs.push((name.as_str(), ty));
                }
                _ => {}
            }
        }
        structs
    }

    pub(super) fn uses(&self, wanted: impl Fn(Scalar) -> bool) -> bool {
        self.all_types().into_iter().filter_map(scalar_of).any(wanted)
    }
}
