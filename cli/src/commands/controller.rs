//! `csrkit controller`.

use crate::args::ControllerArgs;
use crate::error::CommandResult;
use crate::log;

pub(crate) fn run(args: &ControllerArgs) -> CommandResult {
    let settings = args.settings()?;
    csrkit_store::set_max_programs(args.max_signing_programs);
    let _log = log::start();
    csrkit_cluster::run_controller(&settings)
}
