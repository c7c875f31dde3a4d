//! kubeadm's folder.

use std::str::FromStr;
use std::time::Duration;

use csrkit::{
    AwsLc, KubeadmConfig, PkiAudit, PkiCheckOptions, PkiFolder, PkiInitOptions, PkiPlan, PkiRenewOptions,
    PkiSignOptions,
};
use getrandom::SysRng;
use pyo3::prelude::*;

use crate::input::Input;
use crate::options::Options;
use crate::outcome::{Attempt, Failure, Wire};

#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Folder(PkiFolder);

#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Settings(PkiInitOptions);

#[pymethods]
impl Settings {
    #[new]
    #[allow(clippy::too_many_arguments)]
    fn new(
        py: Python<'_>,
        config: Option<&Input>,
        node: Option<String>,
        advertise_address: Option<String>,
        dns_names: Vec<String>,
        ip_addresses: Vec<String>,
        key_type: Option<&str>,
        version: Option<&str>,
        duration: Option<Duration>,
    ) -> Attempt<Self> {
        let mut settings = PkiInitOptions::default();
        (settings.config, settings.duration) = (py.detach(|| read_config(config))?, duration);
        (settings.node, settings.advertise_address) = (node, advertise_address);
        (settings.dns_names, settings.ip_addresses) = (dns_names, ip_addresses);
        (settings.key_type, settings.kubernetes_version) = (parsed(key_type)?, parsed(version)?);
        Ok(Self(settings))
    }
}

#[pymethods]
impl Folder {
    #[new]
    fn new(py: Python<'_>, files: Vec<(String, Py<Input>, Option<u32>)>, password: Option<&[u8]>) -> Attempt<Self> {
        py.detach(|| {
            let mut folder = PkiFolder::new();
            for (path, file, mode) in &files {
                match file.get().content() {
                    Ok(content) => folder.insert(path, Ok(&content), *mode),
                    Err(Failure::Input(why)) => folder.insert(path, Err(why), *mode),
                    Err(failure) => return Err(failure),
                }
            }
            if let Some(password) = password {
                folder.set_password(password);
            }
            Ok(Self(folder))
        })
    }

    fn init<'py>(&self, py: Python<'py>, settings: &Settings, options: &Options) -> PyResult<Bound<'py, PyAny>> {
        detached(py, || Ok(self.0.init(&settings.0, options.now()?, &mut SysRng, &AwsLc)?))
    }

    fn sign<'py>(
        &self,
        py: Python<'py>,
        cas: &Self,
        duration: Option<Duration>,
        replace: bool,
        options: &Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut given = PkiSignOptions::default();
        (given.duration, given.replace) = (duration, replace);
        detached(py, || Ok(self.0.sign(&cas.0, &given, options.now()?, &mut SysRng, &AwsLc)?))
    }

    fn check<'py>(
        &self,
        py: Python<'py>,
        config: Option<&Input>,
        warn: Option<Duration>,
        options: &Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        detached(py, || {
            let mut given = PkiCheckOptions::default();
            (given.config, given.warn) = (read_config(config)?, warn);
            Ok(self.0.check(&given, options.now()?, &AwsLc)?)
        })
    }

    #[allow(clippy::too_many_arguments)]
    fn renew<'py>(
        &self,
        py: Python<'py>,
        names: Vec<String>,
        duration: Option<Duration>,
        key_type: Option<&str>,
        drop_masters: bool,
        version: Option<&str>,
        cas: Option<&Self>,
        options: &Options,
    ) -> PyResult<Bound<'py, PyAny>> {
        detached(py, || {
            let mut renewal = PkiRenewOptions::default();
            (renewal.names, renewal.duration, renewal.cas) = (names, duration, cas.map(|cas| cas.0.clone()));
            (renewal.key_type, renewal.kubernetes_version) = (parsed(key_type)?, parsed(version)?);
            renewal.drop_masters = drop_masters;
            Ok(self.0.renew(&renewal, options.now()?, &mut SysRng, &AwsLc)?)
        })
    }
}

fn detached<T: Wire + Send>(py: Python<'_>, work: impl FnOnce() -> Attempt<T> + Send) -> PyResult<Bound<'_, PyAny>> {
    py.detach(work)?.to_python(py)
}

fn parsed<T: FromStr>(word: Option<&str>) -> Result<Option<T>, T::Err> {
    word.map(str::parse).transpose()
}

fn read_config(config: Option<&Input>) -> Attempt<Option<KubeadmConfig>> {
    config.map(|config| config.parse(KubeadmConfig::read)).transpose()
}

impl Wire for PkiAudit {
    const CLASS: &str = "PkiAudit";
}

impl Wire for PkiPlan {
    const CLASS: &str = "PkiPlan";
}
