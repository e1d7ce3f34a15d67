//! The README's example, in wgpu.

use wgpu::BufferUsages as Usage;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

    let upload = |data: &[f32], usage| {
        let contents = bytemuck::cast_slice(data);
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let input = upload(&[1.0, 2.0, 3.0, 4.0], Usage::STORAGE);
    let k = upload(&[10.0], Usage::UNIFORM);
    let doubled = upload(&[0.0; 4], Usage::STORAGE);
    let result = upload(&[0.0; 4], Usage::STORAGE | Usage::COPY_SRC);
    let readback = upload(&[0.0; 4], Usage::MAP_READ | Usage::COPY_DST);

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut dispatch = |shader, buffers: &[&wgpu::Buffer]| {
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(shader),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, b)| wgpu::BindGroupEntry { binding, resource: b.as_entire_binding() })
            .collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    };
    dispatch(wgpu::include_wgsl!("../shaders/double.wgsl"), &[&input, &doubled]);
    dispatch(wgpu::include_wgsl!("../shaders/add.wgsl"), &[&doubled, &result, &k]);
    encoder.copy_buffer_to_buffer(&result, 0, &readback, 0, None);
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);

    device.poll(wgpu::PollType::wait_indefinitely())?;
    let bytes = readback.get_mapped_range(..)?;
    assert_eq!(bytemuck::cast_slice::<u8, f32>(&bytes), [12.0, 14.0, 16.0, 18.0]);
    Ok(())
}
