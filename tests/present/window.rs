//! A window on a virtual screen of its own.

use std::io::{BufRead, BufReader};
use std::num::NonZero;
use std::process::{Child, Command, Stdio};
use std::ptr::NonNull;
use std::time::{Duration, Instant};
use std::{ffi, thread};

use raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle, XcbDisplayHandle,
    XcbWindowHandle,
};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ConfigureWindowAux, ConnectionExt, CreateWindowAux, ImageFormat, WindowClass,
};
use x11rb::xcb_ffi::XCBConnection;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(crate) struct Window {
    connection: XCBConnection,
    id: u32,
    _server: Server,
}

impl Window {
    pub(crate) fn new(size: [u32; 2]) -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "320x240x24"]);
        // A test that crashes must not leave it running, with the test's output still open.
        command.arg("-terminate");
        let mut server = Server(command.stdout(Stdio::piped()).spawn().expect("Xvfb starts"));
        let display =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (connection, _) =
            XCBConnection::connect(Some(&ffi::CString::new(format!(":{display}")).unwrap()))
                .unwrap();
        let window = Self { id: connection.generate_id().unwrap(), connection, _server: server };
        window.open(size);
        window
    }

    /// It has the same handle as before it was closed.
    pub(crate) fn open(&self, size: [u32; 2]) {
        let (root, [width, height]) =
            (self.connection.setup().roots[0].root, size.map(|it| it as u16));
        let (class, settings) =
            (WindowClass::INPUT_OUTPUT, CreateWindowAux::new().background_pixel(0x12_3456));
        self.connection
            .create_window(0, self.id, root, 0, 0, width, height, 0, class, 0, &settings)
            .unwrap()
            .check()
            .unwrap();
        self.connection.map_window(self.id).unwrap().check().unwrap();
    }

    pub(crate) fn close(&self) {
        self.connection.destroy_window(self.id).unwrap().check().unwrap();
    }

    pub(crate) fn resize(&self, [width, height]: [u32; 2]) {
        let size = ConfigureWindowAux::new().width(width).height(height);
        self.connection.configure_window(self.id, &size).unwrap().check().unwrap();
    }

    fn screenshot(&self) -> Vec<[u8; 3]> {
        let size = self.connection.get_geometry(self.id).unwrap().reply().unwrap();
        let image = self.connection.get_image(
            ImageFormat::Z_PIXMAP,
            self.id,
            0,
            0,
            size.width,
            size.height,
            !0,
        );
        image.unwrap().reply().unwrap().data.chunks(4).map(|it| [it[2], it[1], it[0]]).collect()
    }

    /// Waits until no colour is further than `tolerance` from the expected one.
    #[track_caller]
    pub(crate) fn assert_shows(&self, expected: &[[u8; 3]], tolerance: u8) {
        let start = Instant::now();
        loop {
            let found = self.screenshot();
            assert_eq!(found.len(), expected.len());
            let differs =
                |(a, b): (&[u8; 3], &[u8; 3])| (0..3).any(|it| a[it].abs_diff(b[it]) > tolerance);
            let Some(at) = found.iter().zip(expected).position(differs) else { return };
            assert!(
                start.elapsed() < Duration::from_secs(30),
                "pixel {at} is {:?}, and not {:?}",
                found[at],
                expected[at]
            );
            thread::sleep(Duration::from_millis(10));
        }
    }
}

impl HasDisplayHandle for Window {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let handle =
            XcbDisplayHandle::new(NonNull::new(self.connection.get_raw_xcb_connection()), 0);
        // SAFETY: the connection lives as long as `self`.
        Ok(unsafe { DisplayHandle::borrow_raw(handle.into()) })
    }
}

impl HasWindowHandle for Window {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        let handle = XcbWindowHandle::new(NonZero::new(self.id).unwrap());
        // SAFETY: it is a number, which the server checks.
        Ok(unsafe { WindowHandle::borrow_raw(handle.into()) })
    }
}
