//! The whole agent and its real client, against a server that accepts calls and never answers.

use std::io::ErrorKind;
use std::time::Duration;

use csrkit::Template;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::{self, sleep, timeout};

use super::backends::{Backend, SecretBackend};
use super::world;

const GET_SECRET: &str = "GET /api/v1/namespaces/shop/secrets/tls HTTP/1.1\r\n";
/// Only a test that fails waits this long in real time.
const CALL_DEADLINE: Duration = Duration::from_secs(10);

/// Returns a new connection, which stays open until it is dropped, and the first line of its request.
async fn next_call(listener: &TcpListener) -> (BufReader<TcpStream>, String) {
    let (stream, _) = timeout(CALL_DEADLINE, listener.accept()).await.expect("the agent makes no call").unwrap();
    let (mut connection, mut line) = (BufReader::new(stream), String::new());
    connection.read_line(&mut line).await.unwrap();
    (connection, line)
}

#[tokio::test]
async fn a_call_for_the_secret_that_gets_no_answer_ends_and_is_retried_on_a_new_connection() {
    let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    let listener = TcpListener::from_std(socket.try_clone().unwrap()).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kubeconfig");
    let kubeconfig = json!({
        "current-context": "a",
        "contexts": [{ "name": "a", "context": { "cluster": "a" } }],
        "clusters": [{ "name": "a", "cluster": { "server": format!("http://{}", socket.local_addr().unwrap()) } }],
    });
    std::fs::write(&path, kubeconfig.to_string()).unwrap();
    let mut settings = world::settings(&SecretBackend::new(), &Template::new("app"), &folder.path().join("no-cas"));
    settings.connection.kubeconfig = Some(path);

    let server = async {
        let (_unanswered, request) = next_call(&listener).await;
        assert_eq!(request, GET_SECRET);
        // A paused clock may jump while bytes are on their way, so it is paused only while the call hangs.
        time::pause();
        sleep(Duration::from_secs(30)).await;
        assert_eq!(socket.accept().unwrap_err().kind(), ErrorKind::WouldBlock, "the agent gave up too early");
        // The call ends after 35 s, and the next poll comes 2 s later.
        sleep(Duration::from_secs(8)).await;
        time::resume();
        assert_eq!(next_call(&listener).await.1, GET_SECRET);
    };
    let (_never_sent, stop) = oneshot::channel();
    tokio::select! {
        result = settings.open_and_manage(stop) => panic!("the agent ended with {result:?}"),
        () = server => {}
    }
}
