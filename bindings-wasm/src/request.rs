//! Reading and judging requests.

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, options, to_js, to_json};
use crate::host_crypto::{Answered, Notebook, Question};
use crate::policy::Policy;

#[wasm_bindgen]
pub struct Requests(csrkit::Requests);

#[wasm_bindgen]
pub struct Request {
    pub(crate) core: csrkit::Request,
    /// What [`Request::proof`] has put to the host.
    asked: OnceCell<Option<Question>>,
}

#[wasm_bindgen]
impl Requests {
    #[wasm_bindgen(js_name = fromFile)]
    pub fn from_file(bytes: &[u8]) -> Result<Self, Thrown> {
        Ok(Self(csrkit::read(bytes)?))
    }

    #[wasm_bindgen(js_name = fromObject)]
    pub fn from_object(json: &str) -> Result<Self, Thrown> {
        Ok(Self(csrkit::read_object(json)?))
    }

    pub fn single(self) -> Result<Request, Thrown> {
        Ok(Request::new(self.0.single()?))
    }

    pub fn all(self) -> Vec<Request> {
        self.0.into_iter().map(Request::new).collect()
    }
}

/// In each method, `verified` says that the host has verified the request's [`Request::proof`].
#[wasm_bindgen]
impl Request {
    /// The signature for the host to verify; null if the core has refused its key or algorithm.
    pub fn proof(&self) -> Result<JsValue, Thrown> {
        let question = self.asked.get_or_init(|| {
            let notebook = Notebook::default();
            // Whatever is wrong with the request, the real call says.
            self.core.is_signature_valid(&notebook);
            notebook.question.take()
        });
        to_js(&question.as_ref().and_then(Question::proof))
    }

    pub fn inspect(&self, verified: bool) -> Result<JsValue, Thrown> {
        to_js(&self.core.inspect(&self.crypto(verified))?)
    }

    pub fn check(&self, given: JsValue, policy: Option<Policy>, verified: bool) -> Result<JsValue, Thrown> {
        to_js(&self.core.check(&options(given, policy)?, &self.crypto(verified))?)
    }

    pub fn manifest(
        &self,
        given: JsValue,
        policy: Option<Policy>,
        verified: bool,
        as_yaml: bool,
    ) -> Result<String, Thrown> {
        let manifest = self.core.to_manifest(&self.core.check(&options(given, policy)?, &self.crypto(verified))?)?;
        if as_yaml { Ok(manifest.to_yaml()) } else { to_json(&manifest) }
    }
}

impl Request {
    fn new(core: csrkit::Request) -> Self {
        Self { core, asked: OnceCell::new() }
    }

    pub(crate) fn crypto(&self, verified: bool) -> Answered<'_> {
        Answered(if verified { self.asked.get().and_then(Option::as_ref) } else { None })
    }
}
