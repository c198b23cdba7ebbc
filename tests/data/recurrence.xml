<?xml version="1.0"?>
<net name="recurrence" version="11">
	<layers>
		<layer id="0" name="x" type="Parameter" version="opset1">
			<data element_type="f32" shape="1,5,2"/>
			<output>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>5</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="1" name="zeros" type="Const" version="opset1">
			<data element_type="f32" shape="1,1,2" offset="0" size="8"/>
			<output>
				<port id="0" precision="FP32">
					<dim>1</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="20" name="steps" type="TensorIterator" version="opset1">
			<input>
				<port id="0">
					<dim>1</dim>
					<dim>5</dim>
					<dim>2</dim>
				</port>
				<port id="1">
					<dim>1</dim>
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>5</dim>
					<dim>2</dim>
				</port>
			</output>
			<port_map>
				<input axis="1" external_port_id="0" internal_layer_id="10"/>
				<input external_port_id="1" internal_layer_id="11"/>
				<output axis="1" external_port_id="2" internal_layer_id="16"/>
			</port_map>
			<!-- The state goes round. -->
			<back_edges>
				<edge from-layer="16" to-layer="11"/>
			</back_edges>
			<body>
				<layers>
					<layer id="10" name="item" type="Parameter" version="opset1">
						<data element_type="f32" shape="1,1,2"/>
						<output>
							<port id="0" precision="FP32">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</output>
					</layer>
					<layer id="11" name="state" type="Parameter" version="opset1">
						<data element_type="f32" shape="1,1,2"/>
						<output>
							<port id="0" precision="FP32">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</output>
					</layer>
					<layer id="12" name="half" type="Const" version="opset1">
						<data element_type="f32" shape="" offset="8" size="4"/>
						<output>
							<port id="0" precision="FP32"/>
						</output>
					</layer>
					<layer id="13" name="scale" type="Multiply" version="opset1">
						<input>
							<port id="0">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
							<port id="1"/>
						</input>
						<output>
							<port id="2" precision="FP32">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</output>
					</layer>
					<layer id="14" name="sum" type="Add" version="opset1">
						<input>
							<port id="0">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
							<port id="1">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</input>
						<output>
							<port id="2" precision="FP32">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</output>
					</layer>
					<layer id="15" name="squash" type="Tanh" version="opset1">
						<input>
							<port id="0">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</input>
						<output>
							<port id="1" precision="FP32">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</output>
					</layer>
					<layer id="16" name="next" type="Result" version="opset1">
						<input>
							<port id="0">
								<dim>1</dim>
								<dim>1</dim>
								<dim>2</dim>
							</port>
						</input>
					</layer>
				</layers>
				<edges>
					<edge from-layer="10" from-port="0" to-layer="13" to-port="0"/>
					<edge from-layer="12" from-port="0" to-layer="13" to-port="1"/>
					<edge from-layer="13" from-port="2" to-layer="14" to-port="0"/>
					<edge from-layer="11" from-port="0" to-layer="14" to-port="1"/>
					<edge from-layer="14" from-port="2" to-layer="15" to-port="0"/>
					<edge from-layer="15" from-port="1" to-layer="16" to-port="0"/>
				</edges>
			</body>
		</layer>
		<layer id="30" name="axis" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="12" size="8"/>
			<output>
				<port id="0" precision="I64"/>
			</output>
		</layer>
		<layer id="40" name="total" type="ReduceSum" version="opset1">
			<data keep_dims='false'/>
			<input>
				<port id="0">
					<dim>1</dim>
					<dim>5</dim>
					<dim>2</dim>
				</port>
				<port id="1"/>
			</input>
			<output>
				<port id="2" precision="FP32">
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</output>
			<rt_info>
				<attribute name="fused_names" version="0" value="total"/>
			</rt_info>
		</layer>
		<layer id="50" name="y" type="Result" version="opset1">
			<input>
				<port id="0">
					<dim>1</dim>
					<dim>2</dim>
				</port>
			</input>
		</layer>
	</layers>
	<edges>
		<edge from-layer="0" from-port="0" to-layer="20" to-port="0"/>
		<edge from-layer="1" from-port="0" to-layer="20" to-port="1"/>
		<edge from-layer="20" from-port="2" to-layer="40" to-port="0"/>
		<edge from-layer="30" from-port="0" to-layer="40" to-port="1"/>
		<edge from-layer="40" from-port="2" to-layer="50" to-port="0"/>
	</edges>
</net>
