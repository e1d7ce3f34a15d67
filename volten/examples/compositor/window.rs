//! Plays frames in a window. They never leave the device.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use volten::Gpu;
use volten::present::{Encoding, Surface};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use crate::blend::Compositor;

const FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 60);

struct Player<'a> {
    gpu: &'a Gpu,
    compositor: &'a mut Compositor,
    surface: Option<Surface<Arc<Window>>>,
    frames: std::ops::Range<usize>,
    outcome: Result<()>,
}

pub(crate) fn play(gpu: &Gpu, compositor: &mut Compositor, frames: usize) -> Result<()> {
    let mut events = EventLoop::builder();
    // A test has a thread of its own.
    #[cfg(all(test, target_os = "linux"))]
    winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut events, true);
    let events = events.build().context("cannot open a window; is there a display?")?;
    let mut player = Player { gpu, compositor, surface: None, frames: 0..frames, outcome: Ok(()) };
    events.run_app(&mut player)?;
    player.outcome
}

impl Player<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let [width, height] = self.compositor.size;
        let shrink = width.div_ceil(1600).max(height.div_ceil(1000));
        let size = PhysicalSize::new(width.div_ceil(shrink), height.div_ceil(shrink));
        let window = events.create_window(
            Window::default_attributes().with_title("volten").with_inner_size(size),
        )?;
        let size = window.inner_size().into();
        let surface = self.surface.insert(Surface::new(self.gpu, Arc::new(window), size)?);
        // The layers' bytes were blended as they are.
        surface.set_encoding(Encoding::Srgb);
        Ok(())
    }

    fn draw(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let Some(surface) = &mut self.surface else { return Ok(()) };
        events.set_control_flow(ControlFlow::WaitUntil(Instant::now() + FRAME_TIME));
        match self.frames.next() {
            Some(frame) => _ = surface.present(&self.compositor.preview(frame)?)?,
            None => events.exit(),
        }
        Ok(())
    }

    fn note(
        &mut self,
        events: &ActiveEventLoop,
        step: fn(&mut Self, &ActiveEventLoop) -> Result<()>,
    ) {
        if let Err(error) = step(self, events) {
            self.outcome = Err(error);
            events.exit();
        }
    }
}

impl ApplicationHandler for Player<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.note(events, |player, events| player.open(events).and_then(|()| player.draw(events)));
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            self.note(events, Self::draw);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.surface) {
            (WindowEvent::Resized(size), Some(surface)) => surface.resize(size.into()),
            (
                WindowEvent::CloseRequested
                | WindowEvent::KeyboardInput {
                    event: KeyEvent { logical_key: Key::Named(NamedKey::Escape), .. },
                    ..
                },
                _,
            ) => events.exit(),
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.surface = None;
    }
}
