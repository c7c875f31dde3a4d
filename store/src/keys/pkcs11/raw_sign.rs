//! `C_Sign` by itself.
//!
//! A key with `CKA_ALWAYS_AUTHENTICATE` needs a login between `C_SignInit` and `C_Sign`, but cryptoki 0.12 only calls
//! the two together. Its multi-part calls are no substitute, because `CKM_ECDSA` is a single-part mechanism.

#![allow(unsafe_code)]

use std::path::Path;
use std::ptr;

use cryptoki::context::Function;
use cryptoki::error::{Error, Result, Rv};
use cryptoki::session::Session;
use cryptoki_sys::{CK_C_Sign, CK_FUNCTION_LIST, CK_ULONG};

/// Enough for RSA with 16,384 bits. Asking for the length first would use up the login on some tokens.
const MAX_SIGNATURE_BYTES: usize = 2048;

pub(super) struct RawSign {
    function: CK_C_Sign,
    /// Keeps `function` valid.
    _library: cryptoki_sys::Pkcs11,
}

impl RawSign {
    /// `module` must be the path that cryptoki has loaded.
    pub(super) fn load(module: &Path) -> Result<Self> {
        // SAFETY: The library is loaded already, so this runs none of its initializers.
        let library = unsafe { cryptoki_sys::Pkcs11::new(module) }.map_err(Error::LibraryLoading)?;
        let get_list = *library.C_GetFunctionList.as_ref().map_err(|_| Error::MissingSymbol("C_GetFunctionList"))?;
        let mut list: *mut CK_FUNCTION_LIST = ptr::null_mut();
        // SAFETY: The function only stores a pointer in `list`.
        Rv::from(unsafe { get_list(&raw mut list) }).into_result(Function::GetFunctionList)?;
        // SAFETY: The pointer is null, or to a list that lives as long as the library.
        let function = unsafe { list.as_ref() }.and_then(|list| list.C_Sign);
        Ok(Self { function, _library: library })
    }

    /// Completes the signature that `Session::sign_init` has begun.
    pub(super) fn sign(&self, session: &Session, input: &[u8]) -> Result<Vec<u8>> {
        let sign = self.function.ok_or(Error::NullFunctionPointer)?;
        let mut signature = vec![0; MAX_SIGNATURE_BYTES];
        let (input_length, mut length) = (CK_ULONG::try_from(input.len())?, CK_ULONG::try_from(signature.len())?);
        // SAFETY: Both buffers have the lengths that are passed, and the module does not write to the input. No other
        // thread uses the session, because `Session` is not `Sync`.
        let code = unsafe {
            sign(session.handle(), input.as_ptr().cast_mut(), input_length, signature.as_mut_ptr(), &raw mut length)
        };
        Rv::from(code).into_result(Function::Sign)?;
        signature.truncate(length.try_into()?);
        Ok(signature)
    }
}
