//! What the core decides for a host that keeps kubeadm's folder on disk.

use csrkit::RotationStep::{Finish, Start, Switch};
use csrkit::{
    Instruction, InstructionKind, PkiFolder, PkiInitOptions, PkiPlan, PkiRenewOptions, Portable, RotateOptions,
    RotationStep,
};
use getrandom::SysRng;

use crate::common::now;

fn apply(folder: &mut PkiFolder, plan: &PkiPlan) {
    plan.files.iter().for_each(|file| folder.insert(&file.path, Ok(file.content.as_bytes()), None));
}

fn control_plane() -> PkiFolder {
    let mut options = PkiInitOptions::default();
    options.node = Some("cp-1".into());
    options.advertise_address = Some("192.0.2.10".into());
    let mut folder = PkiFolder::new();
    let plan = folder.init(&options, now(), &mut SysRng, &Portable).unwrap();
    apply(&mut folder, &plan);
    folder
}

fn rotate(folder: &mut PkiFolder, step: Option<RotationStep>, ca: Option<&str>) -> PkiPlan {
    let mut options = RotateOptions::default();
    options.step = step;
    options.ca = ca.map(String::from);
    options.force = step == Some(Finish);
    let plan = folder.rotate(&options, now(), &mut SysRng, &Portable).unwrap();
    apply(folder, &plan);
    plan
}

fn instruction(plan: &PkiPlan, kind: InstructionKind) -> &Instruction {
    plan.instructions.iter().find(|instruction| instruction.kind() == kind).unwrap()
}

#[test]
fn other_nodes_repeat_a_step_and_check_the_next() {
    let mut folder = control_plane();
    // Each row has the step, whether it needs `cas` and `force` on another node, and the step to check there.
    for (step, needs_cas, force, checked) in
        [(Start, true, false, Some(Switch)), (Switch, false, false, Some(Finish)), (Finish, false, true, None)]
    {
        let plan = rotate(&mut folder, Some(step), None);
        for kind in [InstructionKind::OtherControlPlanes, InstructionKind::Workers] {
            let call = instruction(&plan, kind).call.unwrap();
            assert_eq!((call.step, call.needs_cas, call.force, call.ca), (step, needs_cas, force, None));
        }
        let check = plan.instructions.iter().find(|instruction| instruction.kind() == InstructionKind::CheckNodes);
        assert_eq!(check.map(|check| check.call.unwrap().step), checked);
    }
}

#[test]
fn the_last_check_names_its_option_and_no_flag() {
    let mut folder = control_plane();
    for (step, option) in [(Start, None), (Switch, Some("assumeRenewed"))] {
        let plan = rotate(&mut folder, Some(step), None);
        let check = instruction(&plan, InstructionKind::CheckNodes);
        assert_eq!(check.option, option);
        assert!(!check.text.contains("--"), "{}", check.text);
    }
}

#[test]
fn cas_at_different_steps_get_a_next_step_each() {
    let next_steps = |folder: &mut PkiFolder| {
        let status = rotate(folder, None, None);
        Vec::from_iter(folder.next_steps(&status.rotations).into_iter().map(|call| (call.step, call.ca)))
    };
    let mut folder = control_plane();
    assert_eq!(next_steps(&mut folder), []);
    rotate(&mut folder, Some(Start), None);
    assert_eq!(next_steps(&mut folder), [(Switch, None)]);
    rotate(&mut folder, Some(Switch), Some("etcd-ca"));
    let expected = [(Switch, Some("ca")), (Switch, Some("front-proxy-ca")), (Finish, Some("etcd-ca"))];
    assert_eq!(next_steps(&mut folder), expected);
}

#[test]
fn commands_name_this_nodes_files_unless_they_are_for_another_node() {
    let mut folder = control_plane();
    folder.set_shell_word("pki/ca.crt", "/srv/ssl/ca.crt".into());
    folder.set_shell_word("pki/ca-signing.crt", "/srv/ssl/ca-signing.crt".into());
    let plan = rotate(&mut folder, Some(Start), None);
    let signing_flag = &instruction(&plan, InstructionKind::SigningFile).commands;
    assert_eq!(*signing_flag, ["--cluster-signing-cert-file=/srv/ssl/ca-signing.crt"]);
    assert!(instruction(&plan, InstructionKind::RootCa).commands[0].ends_with("diff - /srv/ssl/ca.crt"));
    assert!(instruction(&plan, InstructionKind::Joining).commands[1].contains("=/etc/kubernetes/pki/ca-signing.crt"));
}

#[test]
fn a_link_is_refused_unless_it_joins_a_pair_or_two_whole_pairs() {
    let mut options = PkiRenewOptions::default();
    options.names = vec!["etcd-peer".into()];
    let plan = control_plane().renew(&options, now(), &mut SysRng, &Portable).unwrap();
    let is_allowed = |links: &[[&str; 2]]| {
        plan.check_links(|one, other| links.contains(&[one, other]) || links.contains(&[other, one])).is_ok()
    };
    let keys = ["pki/etcd/peer.key", "pki/etcd/server.key"];
    assert!(!is_allowed(&[keys]));
    assert!(is_allowed(&[keys, ["pki/etcd/peer.crt", "pki/etcd/server.crt"]]));
    assert!(is_allowed(&[["pki/etcd/peer.key", "pki/etcd/peer.crt"]]));
}
