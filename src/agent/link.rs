//! An agent's way to whichever daemon owns the state now.

use crate::host::StateDir;
use crate::protocol::{CallError, Client, Owner};
use std::sync::Mutex;

pub struct Link {
    state: StateDir,
    /// The generation of the owner that the client is for.
    client: Mutex<Option<(u64, Client)>>,
}

impl Link {
    pub fn new(state: StateDir) -> Link {
        Link { state, client: Mutex::new(None) }
    }

    /// After a failure, the next call goes to whoever owns the state by then.
    pub fn call<T>(&self, call: impl FnOnce(&Client) -> Result<T, CallError>) -> Result<T, CallError> {
        let known = self.client.lock().unwrap().clone();
        let (_, client) = known.map_or_else(|| self.find(), Ok)?;
        call(&client).inspect_err(|_| _ = self.find())
    }

    fn find(&self) -> Result<(u64, Client), CallError> {
        let unreachable = |error: anyhow::Error| CallError::Unreachable(format!("{error:#}"));
        let mut known = self.client.lock().unwrap();
        let (generation, Some(owner)) = Owner::current(&self.state).map_err(unreachable)? else {
            *known = None;
            return Err(CallError::Unreachable(format!("none is running on {}", self.state.root().display())));
        };
        match known.as_ref().filter(|(earlier, _)| *earlier == generation) {
            Some(same) => Ok(same.clone()),
            None => Ok(known.insert((generation, Client::new(&self.state, &owner).map_err(unreachable)?)).clone()),
        }
    }
}
